#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/fault.hpp"
#include "base/file.hpp"
#include "loader/elf_dynamic.hpp"

namespace plugcheck {

// A library's file, read and never run.
class SharedLibrary {
 public:
  explicit SharedLibrary(const lazyplug::base::File& file);
  SharedLibrary(const SharedLibrary&) = delete;
  SharedLibrary& operator=(const SharedLibrary&) = delete;
  ~SharedLibrary();

  // Why the loader would refuse it. Its cause begins with "its library".
  const std::optional<lazyplug::base::Fault>& fault() const { return fault_; }
  // Empty if there is a fault. The exports are sorted.
  const lazyplug::loader::DynamicSection& dynamic() const { return dynamic_; }
  bool Exports(std::string_view symbol) const;

 private:
  std::string_view mapping_;
  std::optional<lazyplug::base::Fault> fault_;
  lazyplug::loader::DynamicSection dynamic_;
};

// Reads each file once, so that two paths to one file give one address.
class SharedLibraries {
 public:
  const SharedLibrary& Open(const std::string& path);

 private:
  std::map<std::string, std::shared_ptr<SharedLibrary>> by_path_;
  std::map<std::pair<dev_t, ino_t>, std::shared_ptr<SharedLibrary>> by_inode_;
};

}  // namespace plugcheck
