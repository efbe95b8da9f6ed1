// What a shared library asks of the dynamic linker and offers to it, read without running any of its code.
#pragma once

#include <cstdint>
#include <lazyplug/result.hpp>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace plugcheck {

struct DynamicSection {
  struct Need {
    std::string_view name;
    std::int64_t tag;  // DT_NEEDED, DT_FILTER or DT_AUXILIARY
  };
  struct Version {
    std::string_view name;     // such as GLIBC_2.34; empty for a symbol without one
    std::string_view library;  // which must define it
    bool weak = false;         // or need not
  };
  struct Export {
    std::string_view name;
    std::string_view version;
    bool is_default;  // spelled name@@version
    bool is_oldest;   // of the library's first version, or of none
    bool is_function = false;
    bool is_indirect = false;  // its address comes from a resolver
    bool is_thread_local = false;
    bool is_weak = false;  // or unique
    bool is_mutable = false;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
  };
  struct Import {
    std::string_view name;
    Version version;
    bool weak;
    bool static_tls;          // a thread-local variable, reached by the initial-exec model
    bool by_address = false;  // not only called
    bool is_copied = false;   // into a program, whose own definition then stands for it
  };

  std::shared_ptr<const std::string> strings;  // every view points into these
  std::string_view soname;
  std::string_view rpath;
  std::optional<std::string_view> runpath;
  std::vector<Need> needed;
  std::vector<Export> exports;   // by name
  std::vector<Import> imports;   // those that a relocation uses: the linker looks for no others
  std::vector<Import> own_uses;  // likewise, of its own exports, which another's definition may replace
  std::set<std::string_view> versions;
  std::vector<Version> version_needs;
  bool has_version_tables = false;
  std::uint64_t flags = 0;       // DF_1_NOOPEN and its like
  std::uint32_t isa_levels = 0;  // bit n: it is marked as needing x86-64-v(n + 1)
  std::uint64_t tls_size = 0;
  std::uint64_t tls_alignment = 0;
  bool static_tls = false;  // it reaches its own thread-local variables by the initial-exec model
  bool executable_stack = false;
  bool is_symbolic = false;            // it prefers its own definitions
  bool has_constructors = false;       // beside the one that the compiler gives to all
  bool has_read_only_dynamic = false;  // once it is relocated
};

// Reads a 64-bit ELF file of this machine's byte order by its program headers, as the dynamic linker does, so
// stripped files work. Any bytes are safe, and the memory is linear in their number. An error's message
// continues a sentence about the file.
lazyplug::Result<DynamicSection> ReadDynamicSection(std::string_view file);

// The dynamic linker that a program names. Empty for a static program, and for most libraries.
lazyplug::Result<std::string> ReadInterpreter(std::string_view file);

// Those of `functions` whose address the file takes without asking the dynamic linker. It may find too many.
std::set<std::uint64_t> FindAddressesTaken(std::string_view file, const std::set<std::uint64_t>& functions);

}  // namespace plugcheck
