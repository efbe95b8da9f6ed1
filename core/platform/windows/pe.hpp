// A DLL as its file shows it. Nothing here runs its code, or trusts a number in it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fault.hpp"
#include "platform/file.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {

class PeFile {
 public:
  // `file` must outlive it.
  explicit PeFile(const File& file);

  // What is wrong with it as a DLL for this machine.
  const std::optional<base::Fault>& fault() const { return fault_; }

  // The first text in that section; empty if there is none.
  std::string TextIn(std::string_view section) const;

  struct Import {
    std::string library;
    std::vector<std::string> functions;  // but for those that it asks for by number
  };
  // What must be there before it loads.
  std::vector<Import> Imports() const;

 private:
  std::optional<base::Fault> ReadHeaders();
  std::optional<base::Fault> CheckSections() const;
  // At an address in the loaded image. Cut short where the file has no more of that section.
  std::string BytesAt(uint64_t address, size_t size) const;
  std::string TextAt(uint64_t address) const;
  template <class T>
  T At(uint64_t address) const;

  const File& file_;
  IMAGE_NT_HEADERS64 headers_{};
  std::vector<IMAGE_SECTION_HEADER> sections_;
  std::optional<base::Fault> fault_;
};

}  // namespace lazyplug::platform::windows
