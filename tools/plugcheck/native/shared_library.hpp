#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/fault.hpp"
#include "platform/file.hpp"
#include "plugcheck/native/elf_dynamic.hpp"

namespace plugcheck {

// A library's file, read and never run.
class SharedLibrary {
 public:
  SharedLibrary(std::string path, const lazyplug::platform::File& file);
  // The same for a file that may be a program. A static one has no fault, and nothing in `dynamic`.
  struct MayBeProgram {};
  SharedLibrary(std::string path, const lazyplug::platform::File& file, MayBeProgram);

  // The first by which it was reached.
  const std::string& path() const { return path_; }
  // What is wrong with the file itself. Its cause has no subject, as in "is empty".
  const std::optional<lazyplug::base::Fault>& fault() const { return fault_; }
  // Empty if there is a fault.
  const DynamicSection& dynamic() const { return dynamic_; }

  // Set only for a program that is not static.
  const std::string& interpreter() const { return interpreter_; }

  // What the linker would bind `import` to in it; null if nothing.
  const DynamicSection::Export* Definition(const DynamicSection::Import& import) const;
  bool Defines(const DynamicSection::Import& import) const { return Definition(import) != nullptr; }
  // Whether dlsym would find `name` in it.
  bool Exports(std::string_view name) const;
  // See FindAddressesTaken.
  std::set<std::uint64_t> AddressesTaken(const std::set<std::uint64_t>& functions) const;
  // Whether it is the same file or a copy.
  bool SameBytes(const SharedLibrary& other) const;

 private:
  std::size_t Digest() const;

  std::string path_;
  std::optional<lazyplug::base::Fault> fault_;
  DynamicSection dynamic_;
  std::string interpreter_;
  mutable std::optional<std::size_t> digest_;
};

// Reads each file once, so that one address stands for one file, by whatever path.
class SharedLibraries {
 public:
  // A file that cannot be opened has a fault that says why.
  const SharedLibrary& Open(const std::string& path);

 private:
  std::unordered_map<std::string, std::shared_ptr<const SharedLibrary>> by_path_;
  std::map<std::pair<dev_t, ino_t>, std::shared_ptr<const SharedLibrary>> by_file_;
};

}  // namespace plugcheck
