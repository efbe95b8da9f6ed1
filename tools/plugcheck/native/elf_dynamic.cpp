#include "plugcheck/native/elf_dynamic.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>

namespace plugcheck {
namespace {

constexpr std::int64_t kRelrTag = 36;         // DT_RELR, which older headers lack
constexpr Elf64_Versym kNotDefault = 0x8000;  // beside a symbol's version number
constexpr Elf64_Versym kFirstVersion = 2;     // 0 and 1 stand for no version

struct Unfit {
  std::string why;
};

// A stretch of the file. Reading past its end throws Unfit.
class ElfRegion {
 public:
  ElfRegion(std::string_view bytes, const char* name) : bytes_(bytes), name_(name) {}

  template <class T>
  T At(std::uint64_t offset) const {
    T value{};
    Bytes(offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view Bytes(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) throw Damage(name_);
    return bytes_.substr(offset, size);
  }

  static Unfit Damage(const char* part) { return {std::string("has damage in its ELF ") + part}; }

 private:
  std::string_view bytes_;
  const char* name_;
};

class DynamicReader {
 public:
  explicit DynamicReader(std::string_view file) : file_(file, "program headers"), budget_(16 * file.size()) {}

  DynamicSection Read() {
    const std::vector<Elf64_Dyn> needed = ReadTags(ReadSegments(ReadHeader()));
    section_.strings =
        std::make_shared<std::string>(Table(DT_STRTAB, "string table").Bytes(0, Tag(DT_STRSZ)));
    for (const Elf64_Dyn& need : needed) section_.needed.push_back({String(need.d_un.d_val), need.d_tag});
    if (tags_.contains(DT_SONAME)) section_.soname = String(Tag(DT_SONAME));
    if (tags_.contains(DT_RUNPATH)) section_.runpath = String(Tag(DT_RUNPATH));
    if (tags_.contains(DT_RPATH) && !section_.runpath) section_.rpath = String(Tag(DT_RPATH));
    section_.flags = Tag(DT_FLAGS_1);
    section_.is_symbolic = tags_.contains(DT_SYMBOLIC) || (Tag(DT_FLAGS) & DF_SYMBOLIC) != 0;
    section_.has_constructors = Tag(DT_INIT_ARRAYSZ) > sizeof(Elf64_Addr);
    if (tags_.contains(DT_VERDEF)) ReadVersions();
    if (tags_.contains(DT_VERNEED)) ReadVersionNeeds();
    section_.has_version_tables = tags_.contains(DT_VERDEF) || tags_.contains(DT_VERNEED);
    if (section_.has_version_tables) version_numbers_ = Table(DT_VERSYM, "version table");
    ReadExports(Table(DT_SYMTAB, "symbol table"));
    ReadImports(Table(DT_SYMTAB, "symbol table"));
    return std::move(section_);
  }

  std::string Interpreter() const {
    const Elf64_Ehdr header = ReadHeader();
    for (std::size_t i = 0; i < header.e_phnum; ++i) {
      const auto segment = file_.At<Elf64_Phdr>(header.e_phoff + i * sizeof(Elf64_Phdr));
      if (segment.p_type != PT_INTERP) continue;
      const std::string_view path = file_.Bytes(segment.p_offset, segment.p_filesz);
      return std::string(path.substr(0, path.find('\0')));
    }
    return {};
  }

  std::set<std::uint64_t> AddressesTaken(const std::set<std::uint64_t>& functions) {
    const Elf64_Ehdr header = ReadHeader();
    ReadTags(ReadSegments(header));
    std::set<std::uint64_t> taken;
    const auto note = [&](std::uint64_t address) {
      if (functions.contains(address)) taken.insert(address);
    };
    for (std::uint64_t at = 0; at < Tag(DT_RELASZ); at += sizeof(Elf64_Rela))
      note(Table(DT_RELA, "relocations").At<Elf64_Rela>(at).r_addend);
    for (const Elf64_Phdr& load : loads_) {
      const ElfRegion bytes(file_.Bytes(load.p_offset, load.p_filesz), "segments");
      if ((load.p_flags & PF_X) != 0) {
        (header.e_machine == EM_X86_64 ? ScanX86 : ScanArm)(bytes, load, note);
      } else if ((load.p_flags & PF_W) != 0 && tags_.contains(kRelrTag)) {
        for (std::uint64_t at = -load.p_vaddr % 8; at + 8 <= load.p_filesz; at += 8)
          note(bytes.At<std::uint64_t>(at));
      }
    }
    return taken;
  }

 private:
  using Note = std::function<void(std::uint64_t)>;

  // lea distance(%rip), register
  static void ScanX86(const ElfRegion& code, const Elf64_Phdr& load, const Note& note) {
    for (std::uint64_t at = 0; at + 6 <= load.p_filesz; ++at) {
      if ((code.At<std::uint16_t>(at) & 0xc7ff) == 0x058d)
        note(load.p_vaddr + at + 6 + code.At<std::int32_t>(at + 2));
    }
  }

  // adr; or adrp, and later an add to the same register
  static void ScanArm(const ElfRegion& code, const Elf64_Phdr& load, const Note& note) {
    std::uint64_t pages[32] = {};
    for (std::uint64_t at = 0; at + 4 <= load.p_filesz; at += 4) {
      const auto word = code.At<std::uint32_t>(at);
      const std::int64_t distance =
          static_cast<std::int32_t>((word >> 5 << 2 | (word >> 29 & 3)) << 11) >> 11;
      if ((word & 0x9f000000) == 0x10000000) note(load.p_vaddr + at + distance);
      if ((word & 0x9f000000) == 0x90000000)
        pages[word & 31] = ((load.p_vaddr + at) & ~0xfffULL) + distance * 4096;
      if ((word & 0xffc00000) == 0x91000000) note(pages[word >> 5 & 31] + (word >> 10 & 0xfff));
    }
  }

  static bool Holds(const Elf64_Phdr& segment, std::uint64_t address) {
    return address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_memsz;
  }

  // Linkers put the writable segments last.
  bool IsMutable(std::uint64_t address) const {
    return !Holds(read_only_, address) && address >= first_writable_;
  }

  Elf64_Ehdr ReadHeader() const {
    const auto header = file_.At<Elf64_Ehdr>(0);
    const unsigned char* ident = header.e_ident;
    if (std::memcmp(ident, ELFMAG, SELFMAG) != 0 || ident[EI_CLASS] != ELFCLASS64 ||
        ident[EI_VERSION] != EV_CURRENT ||
        std::count(ident + EI_PAD, ident + EI_NIDENT, 0) != EI_NIDENT - EI_PAD ||
        header.e_version != EV_CURRENT || header.e_phentsize != sizeof(Elf64_Phdr)) {
      throw ElfRegion::Damage("header");
    }
    const int newest_gnu_abi = header.e_machine == EM_X86_64 ? 3 : 2;
    if (ident[EI_OSABI] == ELFOSABI_GNU ? ident[EI_ABIVERSION] > newest_gnu_abi
                                        : ident[EI_OSABI] != ELFOSABI_SYSV || ident[EI_ABIVERSION] != 0) {
      throw Unfit{"is marked for the ABI of another operating system"};
    }
    return header;
  }

  // Returns the dynamic segment.
  ElfRegion ReadSegments(const Elf64_Ehdr& header) {
    const ElfRegion table(file_.Bytes(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)),
                          "program headers");
    std::uint64_t dynamic = UINT64_MAX;
    section_.executable_stack = header.e_machine == EM_X86_64;
    for (std::size_t i = 0; i < header.e_phnum; ++i) {
      const auto segment = table.At<Elf64_Phdr>(i * sizeof(Elf64_Phdr));
      if (segment.p_type == PT_LOAD) {
        if ((segment.p_vaddr - segment.p_offset) % ::getpagesize() != 0)
          throw Unfit{"was linked for smaller pages than this machine has"};
        loads_.push_back(segment);
        if ((segment.p_flags & PF_W) != 0) first_writable_ = std::min(first_writable_, segment.p_vaddr);
      } else if (segment.p_type == PT_DYNAMIC && segment.p_filesz > 0) {
        dynamic = segment.p_vaddr;
      } else if (segment.p_type == PT_GNU_RELRO) {
        read_only_ = segment;
      } else if (segment.p_type == PT_TLS) {
        section_.tls_size = segment.p_memsz;
        section_.tls_alignment = segment.p_align;
      } else if (segment.p_type == PT_GNU_STACK) {
        section_.executable_stack = (segment.p_flags & PF_X) != 0;
      } else if (segment.p_type == PT_NOTE && segment.p_align == 8 && header.e_machine == EM_X86_64) {
        ReadProperties({file_.Bytes(segment.p_offset, segment.p_filesz), "notes"}, segment.p_filesz);
      }
    }
    // Only whole pages are protected.
    section_.has_read_only_dynamic = !IsMutable(dynamic | (::getpagesize() - 1)) && !IsMutable(dynamic);
    return From(dynamic, "dynamic section");
  }

  // After the note's 16-byte header, each property is a type, a size and a value padded to 8 bytes.
  void ReadProperties(const ElfRegion& note, std::uint64_t size) {
    if (size < 16 || note.At<Elf64_Nhdr>(0).n_type != NT_GNU_PROPERTY_TYPE_0) return;
    size = std::min({size, std::uint64_t{16} + note.At<Elf64_Nhdr>(0).n_descsz, std::uint64_t{1024}});
    for (std::uint64_t at = 16; at + 12 <= size; at += (note.At<std::uint32_t>(at + 4) + 15UL) & ~7UL) {
      if (note.At<std::uint32_t>(at) == GNU_PROPERTY_X86_ISA_1_NEEDED)
        section_.isa_levels = note.At<std::uint32_t>(at + 8);
    }
  }

  // Returns the entries that name other libraries, which alone may repeat.
  std::vector<Elf64_Dyn> ReadTags(const ElfRegion& dynamic) {
    std::vector<Elf64_Dyn> needed;
    for (std::uint64_t offset = 0;; offset += sizeof(Elf64_Dyn)) {
      const auto entry = dynamic.At<Elf64_Dyn>(offset);
      if (entry.d_tag == DT_NULL) return needed;
      if (entry.d_tag == DT_NEEDED || entry.d_tag == DT_FILTER || entry.d_tag == DT_AUXILIARY)
        needed.push_back(entry);
      tags_[entry.d_tag] = entry.d_un.d_val;
    }
  }

  std::uint64_t Tag(std::int64_t tag) const { return tags_.contains(tag) ? tags_.at(tag) : 0; }

  // From an address in memory to the end of its segment.
  ElfRegion From(std::uint64_t address, const char* name) const {
    for (const Elf64_Phdr& load : loads_) {
      if (address < load.p_vaddr || address - load.p_vaddr >= load.p_filesz) continue;
      return {file_.Bytes(load.p_offset, load.p_filesz).substr(address - load.p_vaddr), name};
    }
    throw ElfRegion::Damage(name);
  }

  ElfRegion Table(std::int64_t tag, const char* name) const {
    return From(tags_.contains(tag) ? Tag(tag) : UINT64_MAX, name);
  }

  // Entries may share their names, so a small file could otherwise ask for endless work.
  std::string_view String(std::uint64_t offset) {
    const std::string_view strings = *section_.strings;
    const std::size_t end = strings.find('\0', offset);
    if (end == std::string_view::npos || end - offset + 16 > budget_) throw ElfRegion::Damage("string table");
    budget_ -= end - offset + 16;
    return strings.substr(offset, end - offset);
  }

  void ReadVersions() {
    const ElfRegion table = Table(DT_VERDEF, "version table");
    for (std::uint64_t offset = 0;;) {
      const auto definition = table.At<Elf64_Verdef>(offset);
      const std::string_view name = String(table.At<Elf64_Verdaux>(offset + definition.vd_aux).vda_name);
      section_.versions.insert(name);
      if ((definition.vd_flags & VER_FLG_BASE) == 0) versions_[definition.vd_ndx & ~kNotDefault] = {name, {}};
      if (definition.vd_next == 0) return;
      offset += definition.vd_next;
    }
  }

  void ReadVersionNeeds() {
    const ElfRegion table = Table(DT_VERNEED, "version table");
    bool announces_relr = false;
    for (std::uint64_t offset = 0;;) {
      const auto need = table.At<Elf64_Verneed>(offset);
      const std::string_view library = String(need.vn_file);
      for (std::uint64_t item = offset + need.vn_aux;;) {
        const auto entry = table.At<Elf64_Vernaux>(item);
        const DynamicSection::Version version{String(entry.vna_name), library,
                                              (entry.vna_flags & VER_FLG_WEAK) != 0};
        section_.version_needs.push_back(versions_[entry.vna_other & ~kNotDefault] = version);
        announces_relr |= version.name == "GLIBC_ABI_DT_RELR";
        if (entry.vna_next == 0) break;
        item += entry.vna_next;
      }
      if (need.vn_next == 0) break;
      offset += need.vn_next;
    }
    const auto is_libc = [](const DynamicSection::Need& need) { return need.name.starts_with("libc.so."); };
    if (tags_.contains(kRelrTag) && !announces_relr && std::ranges::any_of(section_.needed, is_libc))
      throw Unfit{"packs its relocations, but was not linked with -z pack-relative-relocs"};
  }

  // The symbols that the linker can find are those of the hash table: the first, and one past the last.
  std::pair<std::uint64_t, std::uint64_t> HashedSymbols() const {
    if (!tags_.contains(DT_GNU_HASH))
      return {1, tags_.contains(DT_HASH) ? Table(DT_HASH, "hash table").At<std::uint32_t>(4) : 1};
    const ElfRegion table = Table(DT_GNU_HASH, "hash table");
    const std::uint64_t bucket_count = table.At<std::uint32_t>(0);
    const std::uint64_t first = table.At<std::uint32_t>(4);
    const std::uint64_t buckets = 16 + std::uint64_t{table.At<std::uint32_t>(8)} * sizeof(Elf64_Addr);
    std::uint64_t last = 0;
    for (std::uint64_t i = 0; i < bucket_count; ++i)
      last = std::max<std::uint64_t>(last, table.At<std::uint32_t>(buckets + 4 * i));
    if (last < first) return {first, first};
    while ((table.At<std::uint32_t>(buckets + 4 * (bucket_count + last - first)) & 1) == 0) ++last;
    return {first, last + 1};
  }

  static bool IsPrivate(const Elf64_Sym& symbol) {
    const int visibility = ELF64_ST_VISIBILITY(symbol.st_other);
    return ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || visibility == STV_HIDDEN ||
           visibility == STV_INTERNAL;
  }

  Elf64_Versym VersionNumber(std::uint64_t symbol) const {
    return version_numbers_ ? version_numbers_->At<Elf64_Versym>(symbol * sizeof(Elf64_Versym)) : 0;
  }

  void ReadExports(const ElfRegion& symbols) {
    for (auto [index, end] = HashedSymbols(); index < end; ++index) {
      const auto symbol = symbols.At<Elf64_Sym>(index * sizeof(Elf64_Sym));
      if (symbol.st_shndx == SHN_UNDEF || IsPrivate(symbol)) continue;
      const std::string_view name = String(symbol.st_name);
      const int number = VersionNumber(index) & ~kNotDefault;
      const std::string_view version = versions_[number].name;
      if (symbol.st_shndx == SHN_ABS && name == version) continue;  // it only marks the version
      const int type = ELF64_ST_TYPE(symbol.st_info);
      const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
      section_.exports.push_back(
          {.name = name,
           .version = version,
           .is_default = VersionNumber(index) == number,
           .is_oldest = number <= kFirstVersion,
           .is_function = is_function,
           .is_indirect = type == STT_GNU_IFUNC,
           .is_thread_local = type == STT_TLS,
           .is_weak = ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL,
           .is_mutable = type == STT_TLS || (!is_function && IsMutable(symbol.st_value)),
           .address = symbol.st_value,
           .size = symbol.st_size});
    }
    std::ranges::sort(section_.exports, {}, &DynamicSection::Export::name);
  }

  void ReadImports(const ElfRegion& symbols) {
    std::map<std::uint64_t, DynamicSection::Import> used;  // by symbol
    for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
      if (Tag(start) == 0 || Tag(size) == 0) continue;
      const ElfRegion table = Table(start, "relocations");
      for (std::uint64_t at = 0, end = Tag(size); at < end; at += sizeof(Elf64_Rela)) {
        const std::uint64_t info = table.At<Elf64_Rela>(at).r_info;
        const std::uint64_t type = ELF64_R_TYPE(info);
        if (type == 0) continue;
        DynamicSection::Import& use = used[ELF64_R_SYM(info)];
        use.static_tls |= type == R_X86_64_TPOFF64 || type == R_AARCH64_TLS_TPREL;
        use.by_address |= type != R_X86_64_JUMP_SLOT && type != R_AARCH64_JUMP_SLOT;
        use.is_copied |= type == R_X86_64_COPY || type == R_AARCH64_COPY;
      }
    }
    for (auto& [index, use] : used) {
      const auto symbol = symbols.At<Elf64_Sym>(index * sizeof(Elf64_Sym));
      const bool is_own = symbol.st_shndx != SHN_UNDEF;
      if (is_own || IsPrivate(symbol)) section_.static_tls |= use.static_tls;
      if (IsPrivate(symbol) || (is_own && ELF64_ST_VISIBILITY(symbol.st_other) == STV_PROTECTED)) continue;
      use.name = String(symbol.st_name);
      use.version = versions_[VersionNumber(index) & ~kNotDefault];
      use.weak = ELF64_ST_BIND(symbol.st_info) == STB_WEAK;
      (is_own ? section_.own_uses : section_.imports).push_back(use);
    }
  }

  ElfRegion file_;
  std::uint64_t budget_;
  std::vector<Elf64_Phdr> loads_;
  Elf64_Phdr read_only_ = {};
  std::uint64_t first_writable_ = UINT64_MAX;
  std::map<std::int64_t, std::uint64_t> tags_;
  std::map<int, DynamicSection::Version> versions_;  // by number
  std::optional<ElfRegion> version_numbers_;         // by symbol
  DynamicSection section_;
};

}  // namespace

lazyplug::Result<DynamicSection> ReadDynamicSection(std::string_view file) {
  try {
    return DynamicReader(file).Read();
  } catch (const Unfit& unfit) {
    return lazyplug::Error{lazyplug::ErrorCode::kLibraryDamaged, unfit.why};
  }
}

lazyplug::Result<std::string> ReadInterpreter(std::string_view file) {
  try {
    return DynamicReader(file).Interpreter();
  } catch (const Unfit& unfit) {
    return lazyplug::Error{lazyplug::ErrorCode::kLibraryDamaged, unfit.why};
  }
}

std::set<std::uint64_t> FindAddressesTaken(std::string_view file, const std::set<std::uint64_t>& functions) {
  try {
    return DynamicReader(file).AddressesTaken(functions);
  } catch (const Unfit&) {
    return functions;
  }
}

}  // namespace plugcheck
