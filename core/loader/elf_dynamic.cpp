#include "loader/elf_dynamic.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>

namespace lazyplug::loader {
namespace {

struct DamagedPart {
  const char* name;
};

// A stretch of the file. Reading past its end throws DamagedPart.
class ElfRegion {
 public:
  ElfRegion(std::string_view bytes, const char* name) : bytes_(bytes), name_(name) {}

  template <class T>
  T At(uint64_t offset) const {
    T value;
    Bytes(offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view Bytes(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) throw DamagedPart{name_};
    return bytes_.substr(offset, size);
  }

 private:
  std::string_view bytes_;
  const char* name_;
};

class DynamicReader {
 public:
  explicit DynamicReader(std::string_view file) : file_(file, "program headers"), budget_(16 * file.size()) {}

  DynamicSection Read() {
    const std::vector<uint64_t> needed = ReadTags(ReadSegments());
    strings_ = Table(DT_STRTAB, "string table").Bytes(0, tags_[DT_STRSZ]);
    DynamicSection section;
    for (const uint64_t name : needed) section.needed.push_back(String(name));
    if (tags_.contains(DT_SONAME)) section.soname = String(tags_[DT_SONAME]);
    if (tags_.contains(DT_RPATH)) section.rpath = String(tags_[DT_RPATH]);
    if (tags_.contains(DT_RUNPATH)) section.runpath = String(tags_[DT_RUNPATH]);
    if (tags_.contains(DT_VERDEF)) ReadVersions(section);
    if (tags_.contains(DT_VERNEED)) ReadVersionNeeds(section);
    ReadSymbols(section);
    return section;
  }

 private:
  // Returns the dynamic segment.
  ElfRegion ReadSegments() {
    const auto header = file_.At<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_phentsize != sizeof(Elf64_Phdr)) {
      throw DamagedPart{"header"};
    }
    const ElfRegion table(file_.Bytes(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)),
                          "program headers");
    uint64_t dynamic = UINT64_MAX;
    for (size_t i = 0; i < header.e_phnum; ++i) {
      const auto segment = table.At<Elf64_Phdr>(i * sizeof(Elf64_Phdr));
      if (segment.p_type == PT_LOAD) loads_.push_back(segment);
      if (segment.p_type == PT_DYNAMIC) dynamic = segment.p_vaddr;
    }
    return From(dynamic, "dynamic section");
  }

  // Returns the DT_NEEDED entries, which alone may repeat.
  std::vector<uint64_t> ReadTags(const ElfRegion& dynamic) {
    std::vector<uint64_t> needed;
    for (uint64_t offset = 0;; offset += sizeof(Elf64_Dyn)) {
      const auto entry = dynamic.At<Elf64_Dyn>(offset);
      if (entry.d_tag == DT_NULL) return needed;
      if (entry.d_tag == DT_NEEDED) needed.push_back(entry.d_un.d_val);
      tags_[entry.d_tag] = entry.d_un.d_val;
    }
  }

  // From an address in memory to the end of its segment.
  ElfRegion From(uint64_t address, const char* name) const {
    for (const Elf64_Phdr& load : loads_) {
      if (address < load.p_vaddr || address - load.p_vaddr >= load.p_filesz) continue;
      return {file_.Bytes(load.p_offset, load.p_filesz).substr(address - load.p_vaddr), name};
    }
    throw DamagedPart{name};
  }

  ElfRegion Table(int64_t tag, const char* name) {
    if (!tags_.contains(tag)) throw DamagedPart{name};
    return From(tags_[tag], name);
  }

  // Entries may share their names, so a small file could otherwise ask for endless work.
  std::string_view String(uint64_t offset) {
    const size_t end = strings_.find('\0', offset);
    if (end == std::string_view::npos || end - offset + 16 > budget_) throw DamagedPart{"string table"};
    budget_ -= end - offset + 16;
    return strings_.substr(offset, end - offset);
  }

  // Only the hash tables tell how long the symbol table is.
  uint64_t SymbolCount() {
    if (!tags_.contains(DT_GNU_HASH)) return Table(DT_HASH, "hash table").At<uint32_t>(4);
    const ElfRegion table = Table(DT_GNU_HASH, "hash table");
    const uint64_t bucket_count = table.At<uint32_t>(0);
    const uint64_t first_hashed = table.At<uint32_t>(4);
    const uint64_t buckets = 16 + uint64_t{table.At<uint32_t>(8)} * sizeof(Elf64_Addr);
    uint64_t last = 0;
    for (uint64_t i = 0; i < bucket_count; ++i)
      last = std::max<uint64_t>(last, table.At<uint32_t>(buckets + 4 * i));
    if (last < first_hashed) return first_hashed;
    while ((table.At<uint32_t>(buckets + 4 * (bucket_count + last - first_hashed)) & 1) == 0) ++last;
    return last + 1;
  }

  void ReadSymbols(DynamicSection& section) {
    const ElfRegion table = Table(DT_SYMTAB, "symbol table");
    for (uint64_t i = 1, count = SymbolCount(); i < count; ++i) {
      const auto symbol = table.At<Elf64_Sym>(i * sizeof(Elf64_Sym));
      const int binding = ELF64_ST_BIND(symbol.st_info);
      // A version's name appears as an absolute symbol of value 0.
      if (binding == STB_LOCAL || (symbol.st_shndx == SHN_ABS && symbol.st_value == 0)) continue;
      if (symbol.st_shndx != SHN_UNDEF) {
        section.exports.push_back(String(symbol.st_name));
      } else if (binding != STB_WEAK) {
        section.imports.push_back(String(symbol.st_name));
      }
    }
  }

  void ReadVersions(DynamicSection& section) {
    const ElfRegion table = Table(DT_VERDEF, "version table");
    for (uint64_t offset = 0;;) {
      const auto definition = table.At<Elf64_Verdef>(offset);
      section.versions.push_back(String(table.At<Elf64_Verdaux>(offset + definition.vd_aux).vda_name));
      if (definition.vd_next == 0) return;
      offset += definition.vd_next;
    }
  }

  void ReadVersionNeeds(DynamicSection& section) {
    const ElfRegion table = Table(DT_VERNEED, "version table");
    for (uint64_t offset = 0;;) {
      const auto need = table.At<Elf64_Verneed>(offset);
      const std::string_view library = String(need.vn_file);
      for (uint64_t item = offset + need.vn_aux;;) {
        const auto version = table.At<Elf64_Vernaux>(item);
        const std::string_view name = String(version.vna_name);
        if ((version.vna_flags & VER_FLG_WEAK) == 0) section.version_needs.push_back({library, name});
        if (version.vna_next == 0) break;
        item += version.vna_next;
      }
      if (need.vn_next == 0) return;
      offset += need.vn_next;
    }
  }

  ElfRegion file_;
  uint64_t budget_;
  std::vector<Elf64_Phdr> loads_;
  std::map<int64_t, uint64_t> tags_;
  std::string_view strings_;
};

}  // namespace

Result<DynamicSection> ReadDynamicSection(std::string_view file) {
  try {
    return DynamicReader(file).Read();
  } catch (const DamagedPart& part) {
    return Error{ErrorCode::kLibraryDamaged, std::string("has damage in its ELF ") + part.name};
  }
}

}  // namespace lazyplug::loader
