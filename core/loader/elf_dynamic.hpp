// What a shared library asks of the dynamic linker and offers to it, read without running any of its code.
#pragma once

#include <lazyplug/result.hpp>
#include <string_view>
#include <vector>

namespace lazyplug::loader {

// Every view points into the file's bytes.
struct DynamicSection {
  struct VersionNeed {
    std::string_view library;
    std::string_view version;  // such as GLIBC_2.34
  };

  std::string_view soname;
  std::string_view rpath;
  std::string_view runpath;
  std::vector<std::string_view> needed;
  std::vector<std::string_view> exports;
  std::vector<std::string_view> imports;  // without the weak ones, which may stay undefined
  std::vector<std::string_view> versions;
  std::vector<VersionNeed> version_needs;
};

// Reads a 64-bit ELF file of this machine's byte order by its program headers, as the dynamic linker does, so
// stripped files work. Any bytes are safe, and time and memory are linear in their number.
Result<DynamicSection> ReadDynamicSection(std::string_view file);

}  // namespace lazyplug::loader
