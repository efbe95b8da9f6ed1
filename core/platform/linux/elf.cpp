#include "platform/linux/elf.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "base/text.hpp"
#include "platform/library_faults.hpp"

namespace lazyplug::platform {
namespace {

#if defined(__x86_64__)
constexpr Elf64_Half kThisMachine = EM_X86_64;
#else
constexpr Elf64_Half kThisMachine = EM_AARCH64;
#endif

std::string MachineName(Elf64_Half machine) {
  switch (machine) {
    case EM_X86_64:
      return "x86-64";
    case EM_AARCH64:
      return "AArch64";
    case EM_RISCV:
      return "RISC-V";
    case EM_PPC64:
      return "PowerPC";
    default:
      return base::Cat("ELF machine ", machine);
  }
}

std::optional<base::Fault> CheckHeader(const File& file, Elf64_Ehdr& header) {
  if (std::optional<base::Fault> fault = CheckOpened(file)) return fault;
  if (!file.ReadAt(0, &header, std::min<uint64_t>(sizeof header, file.size())) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return NotOfFormat(file, "an ELF file");
  const auto is_for = [](std::string_view which) {
    return ForOtherMachine(which, MachineName(kThisMachine));
  };
  if (file.size() < sizeof header) return CutShort(file);
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return is_for("a 32-bit machine");
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) return is_for("a big-endian machine");
  if (header.e_machine != kThisMachine) return is_for(MachineName(header.e_machine));
  if (header.e_type != ET_DYN) return DamagedLibrary("is an ELF file, but not a shared library");
  if (header.e_phentsize != sizeof(Elf64_Phdr)) return DamagedLibrary("has a malformed ELF header");
  return std::nullopt;
}

std::optional<std::vector<Elf64_Phdr>> ReadSegments(const File& file, const Elf64_Ehdr& header) {
  const size_t table_size = header.e_phnum * sizeof(Elf64_Phdr);
  if (!IsInside(file, header.e_phoff, table_size)) return std::nullopt;
  std::vector<Elf64_Phdr> table(header.e_phnum);
  if (!file.ReadAt(header.e_phoff, table.data(), table_size)) return std::nullopt;
  return table;
}

std::string_view FindNote(std::string_view notes, size_t alignment, std::string_view owner) {
  auto aligned = [&](size_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  auto text = [&](size_t at, size_t size) {
    return notes.substr(at, std::min(size, notes.substr(at, size).find('\0')));
  };
  Elf64_Nhdr note{};
  for (size_t at = 0; at + sizeof note <= notes.size();) {
    std::memcpy(&note, notes.data() + at, sizeof note);
    const size_t content = aligned(at + sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) break;
    if (text(at + sizeof note, note.n_namesz) == owner) return text(content, note.n_descsz);
    at = aligned(content + note.n_descsz);
  }
  return {};
}

}  // namespace

std::optional<base::Fault> CheckElf(const File& file) {
  Elf64_Ehdr header{};
  if (std::optional<base::Fault> fault = CheckHeader(file, header)) return fault;

  const std::optional<std::vector<Elf64_Phdr>> table = ReadSegments(file, header);
  if (!table) return CutShort(file);
  const Elf64_Phdr* dynamic = nullptr;
  uint64_t loaded_end = 0;
  for (const Elf64_Phdr& segment : *table) {
    if (segment.p_filesz > 0 && !IsInside(file, segment.p_offset, segment.p_filesz)) return CutShort(file);
    if (segment.p_type == PT_DYNAMIC) dynamic = &segment;
    if (segment.p_type == PT_LOAD) loaded_end = std::max(loaded_end, segment.p_offset + segment.p_filesz);
  }

  // A copy that stopped early often leaves the right size and a tail of zeros. The dynamic section comes
  // after the code, and the section headers last of all.
  Elf64_Dyn first{};
  if (dynamic == nullptr || !file.ReadAt(dynamic->p_offset, &first, sizeof first) || first.d_tag == DT_NULL) {
    return DamagedLibrary("has no dynamic section: part of it may be filled with zeros");
  }
  Elf64_Shdr last{};
  if (header.e_shnum > 1 && header.e_shentsize == sizeof last &&
      IsInside(file, header.e_shoff, header.e_shnum * sizeof last) &&
      file.ReadAt(header.e_shoff + (header.e_shnum - 1) * sizeof last, &last, sizeof last) &&
      last.sh_type == SHT_NULL) {
    // Zeros that begin after all that is loaded do no harm.
    std::array<char, 64> after{};
    file.ReadAt(loaded_end, after.data(), after.size());
    if (after == decltype(after){})
      return DamagedLibrary("ends in zeros where its section headers should be");
  }
  return std::nullopt;
}

std::string ReadNote(const File& file, std::string_view owner) {
  Elf64_Ehdr header{};
  if (CheckHeader(file, header)) return {};
  uint64_t bytes_left = 1 << 20;  // real notes take a few dozen each
  for (const Elf64_Phdr& segment : ReadSegments(file, header).value_or(std::vector<Elf64_Phdr>())) {
    if (segment.p_type != PT_NOTE) continue;
    std::string notes(std::min(segment.p_filesz, bytes_left), '\0');
    bytes_left -= notes.size();
    if (!file.ReadAt(segment.p_offset, notes.data(), notes.size())) continue;
    const std::string_view found = FindNote(notes, segment.p_align == 8 ? 8 : 4, owner);
    if (!found.empty()) return std::string(found);
  }
  return {};
}

std::string_view FindPathToken(std::string_view path) {
  constexpr std::string_view kWordCharacters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  for (size_t at = 0; (at = path.find('$', at)) != std::string_view::npos; ++at) {
    const bool braces = path.substr(at).starts_with("${");
    const size_t start = at + (braces ? 2 : 1);
    const std::string_view word = path.substr(start, path.find_first_not_of(kWordCharacters, start) - start);
    if (word != "ORIGIN" && word != "LIB" && word != "PLATFORM") continue;
    if (!braces || path.substr(start + word.size()).starts_with('}'))
      return path.substr(at, word.size() + (braces ? 3 : 1));
  }
  return {};
}

}  // namespace lazyplug::platform
