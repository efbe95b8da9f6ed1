#include "platform/windows/pe.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "platform/library.hpp"
#include "platform/library_faults.hpp"

namespace lazyplug::platform {
namespace windows {
namespace {

constexpr size_t kLongestName = 4096;

std::string MachineName(WORD machine) {
  switch (machine) {
    case IMAGE_FILE_MACHINE_I386:
    case IMAGE_FILE_MACHINE_ARMNT:
      return "a 32-bit machine";
    case IMAGE_FILE_MACHINE_ARM64:
      return "AArch64";
    default:
      return base::Cat("PE machine ", machine);
  }
}

bool AllZeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

}  // namespace

PeFile::PeFile(const File& file) : file_(file) {
  fault_ = ReadHeaders();
  if (!fault_) fault_ = CheckSections();
  if (fault_) sections_.clear();
}

std::optional<base::Fault> PeFile::ReadHeaders() {
  if (std::optional<base::Fault> fault = CheckOpened(file_)) return fault;
  IMAGE_DOS_HEADER start{};
  file_.ReadAt(0, &start, std::min<uint64_t>(sizeof start, file_.size()));
  if (start.e_magic != IMAGE_DOS_SIGNATURE) return NotOfFormat(file_, "a DLL");
  const uint64_t at = static_cast<DWORD>(start.e_lfanew);
  if (file_.size() < sizeof start || !file_.ReadAt(at, &headers_, sizeof headers_)) return CutShort(file_);
  if (headers_.Signature != IMAGE_NT_SIGNATURE) return NotOfFormat(file_, "a DLL");

  const IMAGE_FILE_HEADER& header = headers_.FileHeader;
  IMAGE_OPTIONAL_HEADER64& image = headers_.OptionalHeader;
  if (header.Machine == IMAGE_FILE_MACHINE_UNKNOWN) return DamagedLibrary("has a malformed header");
  if (header.Machine != IMAGE_FILE_MACHINE_AMD64)
    return ForOtherMachine(MachineName(header.Machine), "x86-64");
  if (image.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC || header.NumberOfSections == 0)
    return DamagedLibrary("has a malformed header");
  if ((header.Characteristics & IMAGE_FILE_DLL) == 0) return DamagedLibrary("is a program, not a DLL");
  for (size_t i = image.NumberOfRvaAndSizes; i < std::size(image.DataDirectory); ++i)
    image.DataDirectory[i] = {};

  sections_.resize(header.NumberOfSections);
  const uint64_t table = at + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) + header.SizeOfOptionalHeader;
  if (!file_.ReadAt(table, sections_.data(), sections_.size() * sizeof sections_[0])) return CutShort(file_);
  return std::nullopt;
}

std::optional<base::Fault> PeFile::CheckSections() const {
  for (const IMAGE_SECTION_HEADER& section : sections_) {
    if (section.SizeOfRawData > 0 && !IsInside(file_, section.PointerToRawData, section.SizeOfRawData))
      return CutShort(file_);
  }
  // A copy that stopped early often leaves the right size and a tail of zeros. Linkers put the relocations
  // after all else that is loaded, and pad them with two bytes at most.
  const auto& tables = headers_.OptionalHeader.DataDirectory;
  const IMAGE_DATA_DIRECTORY& relocations = tables[IMAGE_DIRECTORY_ENTRY_BASERELOC];
  constexpr size_t kTail = sizeof(IMAGE_BASE_RELOCATION);
  if (sections_.back().Characteristics == 0 ||
      (relocations.Size >= kTail &&
       AllZeros(BytesAt(uint64_t{relocations.VirtualAddress} + relocations.Size - kTail, kTail))))
    return DamagedLibrary("ends in zeros where its relocations should be");
  return std::nullopt;
}

std::string PeFile::BytesAt(uint64_t address, size_t size) const {
  for (const IMAGE_SECTION_HEADER& section : sections_) {
    const uint64_t into = address - section.VirtualAddress;
    if (into >= section.SizeOfRawData) continue;
    std::string bytes(std::min<uint64_t>(size, section.SizeOfRawData - into), '\0');
    return file_.ReadAt(section.PointerToRawData + into, bytes.data(), bytes.size()) ? bytes : "";
  }
  return "";
}

std::string PeFile::TextAt(uint64_t address) const {
  const std::string bytes = BytesAt(address, kLongestName);
  return bytes.substr(0, bytes.find('\0'));
}

template <class T>
T PeFile::At(uint64_t address) const {
  T value{};
  const std::string bytes = BytesAt(address, sizeof value);
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::string PeFile::TextIn(std::string_view name) const {
  for (const IMAGE_SECTION_HEADER& section : sections_) {
    const auto* own = reinterpret_cast<const char*>(section.Name);
    if (std::string_view(own, strnlen(own, sizeof section.Name)) != name) continue;
    const size_t padding = BytesAt(section.VirtualAddress, kLongestName).find_first_not_of('\0');
    if (padding != std::string::npos) return TextAt(section.VirtualAddress + padding);
  }
  return "";
}

std::vector<PeFile::Import> PeFile::Imports() const {
  std::vector<Import> imports;
  size_t names_left = 1 << 16;  // far more than a real DLL has
  for (uint64_t at = headers_.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
       names_left > 0; at += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
    const auto listed = At<IMAGE_IMPORT_DESCRIPTOR>(at);
    if (listed.Name == 0) break;
    Import& import = imports.emplace_back(Import{TextAt(listed.Name), {}});
    uint64_t next = listed.OriginalFirstThunk != 0 ? listed.OriginalFirstThunk : listed.FirstThunk;
    for (uint64_t entry; --names_left > 0 && (entry = At<uint64_t>(next)) != 0; next += sizeof entry) {
      if (!IMAGE_SNAP_BY_ORDINAL64(entry))
        import.functions.push_back(TextAt(entry + offsetof(IMAGE_IMPORT_BY_NAME, Name)));
    }
  }
  return imports;
}

}  // namespace windows

std::optional<base::Fault> CheckLibrary(const File& file) { return windows::PeFile(file).fault(); }

}  // namespace lazyplug::platform
