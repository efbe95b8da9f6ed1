#include "platform/macos/mach_o.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <variant>
#include <vector>

#include "base/text.hpp"
#include "platform/library_faults.hpp"

namespace lazyplug::platform {
namespace {

// The layouts are those of <mach-o/loader.h> and <mach-o/fat.h>.
constexpr uint32_t kMagic64 = 0xfeedfacf, kMagic32 = 0xfeedface;
constexpr uint32_t kFatMagic = 0xcafebabe, kFatMagic64 = 0xcafebabf;
constexpr uint32_t kDylib = 6, kBundle = 8;
constexpr uint32_t kSymbolTable = 0x02, kSegment = 0x19, kCodeSignature = 0x1d;

struct Cpu {
  uint32_t type, subtype;
};

struct MachHeader {
  uint32_t magic;
  Cpu cpu;
  uint32_t file_type, command_count, command_bytes, flags, reserved;
};

struct LoadCommand {
  uint32_t kind, size;
  std::array<uint32_t, 4> fields;  // as many as the command has
};

using Name = std::array<char, 16>;

struct SegmentCommand {
  uint32_t kind, size;
  Name name;
  uint64_t address, memory_size, offset, file_size;
  uint32_t most_protection, protection, section_count, flags;
};

struct Section {
  Name name, segment;
  uint64_t address, size;
  uint32_t offset;
  std::array<uint32_t, 7> unused;
};

// The part of the file that is for one CPU: all of it, unless it is universal.
struct Slice {
  const File* file;
  uint64_t start, size;

  bool Holds(uint64_t offset, uint64_t count) const { return offset <= size && count <= size - offset; }
  bool Read(uint64_t offset, void* into, size_t count) const {
    return Holds(offset, count) && file->ReadAt(start + offset, into, count);
  }
  // Universal headers and signatures are big-endian. Beyond the end, all is zero.
  uint64_t BigEndianAt(uint64_t offset, size_t bytes = 4) const {
    std::array<uint8_t, 8> digits{};
    uint64_t number = 0;
    Read(offset, digits.data(), bytes);
    for (size_t i = 0; i < bytes; ++i) number = number << 8 | digits[i];
    return number;
  }
};

struct Image {
  Slice slice;
  std::vector<std::string> commands;
};

// What `bytes` lack is zero.
template <class T>
T FromBytes(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::string_view NameOf(const Name& name) { return {name.data(), strnlen(name.data(), name.size())}; }

std::string CpuName(Cpu cpu) {
  constexpr uint32_t k64Bits = 0x01000000, kSubtypeBits = 0x00ffffff, kArm64e = 2;
  if (MachCpu{cpu.type} == MachCpu::kX86_64) return "x86-64";
  // Only Apple's own programs are arm64e, and others cannot load such a library.
  if (MachCpu{cpu.type} == MachCpu::kArm64)
    return (cpu.subtype & kSubtypeBits) == kArm64e ? "arm64e" : "arm64";
  return (cpu.type & k64Bits) == 0 ? "a 32-bit machine" : base::Cat("Mach-O CPU type ", cpu.type);
}

std::variant<Slice, base::Fault> ChooseSlice(const File& file, const std::string& here) {
  constexpr uint64_t kMostSlices = 32;  // a Java class has the same magic, and then a version of 45 or more
  const Slice whole{&file, 0, file.size()};
  const uint64_t magic = whole.BigEndianAt(0), count = whole.BigEndianAt(4);
  if ((magic != kFatMagic && magic != kFatMagic64) || count > kMostSlices) return whole;
  const size_t width = magic == kFatMagic ? 4 : 8, entry_size = magic == kFatMagic ? 20 : 32;
  if (!whole.Holds(8, count * entry_size)) return CutShort(file);
  if (count == 0) return DamagedLibrary("is a universal file with nothing in it");
  std::optional<Slice> chosen;
  std::vector<std::string> others;
  for (uint64_t at = 8; at < 8 + count * entry_size; at += entry_size) {
    const Slice slice{&file, whole.BigEndianAt(at + 8, width), whole.BigEndianAt(at + 8 + width, width)};
    if (!whole.Holds(slice.start, slice.size)) return CutShort(file);
    if (slice.size == 0) return DamagedLibrary("has a malformed universal header");
    others.push_back(CpuName(
        {static_cast<uint32_t>(whole.BigEndianAt(at)), static_cast<uint32_t>(whole.BigEndianAt(at + 4))}));
    if (!chosen && others.back() == here) chosen = slice;
  }
  if (chosen) return *chosen;
  return ForOtherMachine(base::Join(others, " and "), here);
}

std::optional<base::Fault> CheckHeader(const Slice& slice, const std::string& here, MachHeader& header) {
  slice.Read(0, &header, std::min<uint64_t>(sizeof header, slice.size));
  if (header.magic == kMagic32) return ForOtherMachine("a 32-bit machine", here);
  if (const uint64_t reversed = slice.BigEndianAt(0); reversed == kMagic32 || reversed == kMagic64)
    return ForOtherMachine("a big-endian machine", here);
  if (header.magic != kMagic64 && slice.start == 0) return NotOfFormat(*slice.file, "a Mach-O file");
  if (header.magic != kMagic64) return DamagedLibrary(base::Cat("has no Mach-O file in its part for ", here));
  if (!slice.Holds(sizeof header, header.command_bytes)) return CutShort(*slice.file);
  if (CpuName(header.cpu) != here) return ForOtherMachine(CpuName(header.cpu), here);
  if (header.file_type != kDylib && header.file_type != kBundle)
    return DamagedLibrary("is a Mach-O file, but not a shared library");
  return std::nullopt;
}

std::variant<Image, base::Fault> ReadImage(const File& file, MachCpu cpu) {
  constexpr uint32_t kMostCommandBytes = 1 << 20;  // real ones take a few thousand
  if (std::optional<base::Fault> fault = CheckOpened(file)) return *std::move(fault);
  const std::string here = CpuName({static_cast<uint32_t>(cpu), 0});
  std::variant<Slice, base::Fault> slice = ChooseSlice(file, here);
  if (auto* fault = std::get_if<base::Fault>(&slice)) return std::move(*fault);
  Image image{std::get<Slice>(slice), {}};
  MachHeader header{};
  if (std::optional<base::Fault> fault = CheckHeader(image.slice, here, header)) return *std::move(fault);

  std::string bytes(std::min(header.command_bytes, kMostCommandBytes), '\0');
  if (!image.slice.Read(sizeof header, bytes.data(), bytes.size())) return DamagedLibrary("cannot be read");
  for (std::string_view rest = bytes; image.commands.size() < std::max(header.command_count, 1U);) {
    const uint32_t size = FromBytes<LoadCommand>(rest).size;
    if (size < 8 || size > rest.size())
      return DamagedLibrary("has malformed load commands: part of it may be filled with zeros");
    image.commands.emplace_back(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  return image;
}

// A signature is a table of parts. Its code directory, the part of type 0, ends with a hash of each page.
bool HasLastHash(const Slice& signature) {
  constexpr uint64_t kSignatureMagic = 0xfade0cc0, kMostParts = 64;
  if (signature.BigEndianAt(0) != kSignatureMagic) return false;
  for (uint64_t part = 0; part < std::min(signature.BigEndianAt(8), kMostParts); ++part) {
    if (signature.BigEndianAt(12 + 8 * part) != 0) continue;
    const uint64_t directory = signature.BigEndianAt(16 + 8 * part);
    const uint64_t hashes = directory + signature.BigEndianAt(directory + 16);
    const uint64_t bytes = signature.BigEndianAt(directory + 28) * signature.BigEndianAt(directory + 36, 1);
    return directory > 0 && bytes >= 8 && signature.BigEndianAt(hashes + bytes - 8, 8) != 0;
  }
  return false;
}

// The names of the symbols are padded with a few zeros.
bool HasLastName(const Slice& names) {
  std::array<char, 64> end{};
  return names.size < end.size() ||
         (names.Read(names.size - end.size(), end.data(), end.size()) && end != decltype(end){});
}

}  // namespace

std::optional<base::Fault> CheckMachO(const File& file, MachCpu cpu) {
  std::variant<Image, base::Fault> image = ReadImage(file, cpu);
  if (auto* fault = std::get_if<base::Fault>(&image)) return std::move(*fault);
  const auto& [slice, commands] = std::get<Image>(image);
  std::optional<Slice> signature, names;
  for (const std::string& bytes : commands) {
    const auto [kind, size, fields] = FromBytes<LoadCommand>(bytes);
    uint64_t offset = 0, count = 0;
    if (kind == kSegment) {
      const auto segment = FromBytes<SegmentCommand>(bytes);
      offset = segment.offset, count = segment.file_size;
    } else if (kind == kCodeSignature) {
      offset = fields[0], count = fields[1];
      signature = Slice{&file, slice.start + offset, count};
    } else if (kind == kSymbolTable) {
      offset = fields[2], count = fields[3];
      names = Slice{&file, slice.start + offset, count};
    }
    if (count > 0 && !slice.Holds(offset, count)) return CutShort(file);
  }
  // A copy that stopped early often leaves the right size and a tail of zeros. The signature comes last, and
  // the names just before it.
  if (signature && !HasLastHash(*signature))
    return DamagedLibrary("has a damaged code signature: part of it may be filled with zeros");
  if (!signature && names && !HasLastName(*names))
    return DamagedLibrary("ends in zeros where the names of its symbols should be");
  return std::nullopt;
}

std::string ReadTextSection(const File& file, MachCpu cpu, std::string_view wanted) {
  constexpr uint64_t kLongestText = 4096;
  const std::variant<Image, base::Fault> read = ReadImage(file, cpu);
  const auto* image = std::get_if<Image>(&read);
  if (image == nullptr) return {};
  for (const std::string_view command : image->commands) {
    if (FromBytes<LoadCommand>(command).kind != kSegment) continue;
    for (size_t at = sizeof(SegmentCommand); at + sizeof(Section) <= command.size(); at += sizeof(Section)) {
      const auto section = FromBytes<Section>(command.substr(at));
      if (NameOf(section.segment) != "__TEXT" || NameOf(section.name) != wanted) continue;
      std::string text(std::min(section.size, kLongestText), '\0');
      if (!image->slice.Read(section.offset, text.data(), text.size())) return {};
      return text.substr(0, text.find('\0'));
    }
  }
  return {};
}

}  // namespace lazyplug::platform
