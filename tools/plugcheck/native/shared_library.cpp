#include "plugcheck/native/shared_library.hpp"

#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "base/text.hpp"
#include "platform/linux/elf.hpp"
#include "plugcheck/support/failure.hpp"

namespace plugcheck {
namespace {

// A library can be hundreds of megabytes, of which mostly the tables alone are needed.
template <class Read>
auto WithBytes(const std::string& path, const lazyplug::platform::File& file, Read read) {
  void* bytes = ::mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, file.native_handle(), 0);
  if (bytes == MAP_FAILED) throw Failure("cannot read " + path + ": " + lazyplug::base::ErrnoText(errno));
  auto result = read(std::string_view(static_cast<const char*>(bytes), file.size()));
  ::munmap(bytes, file.size());
  return result;
}

auto Named(const DynamicSection& dynamic, std::string_view name) {
  return std::ranges::equal_range(dynamic.exports, name, {}, &DynamicSection::Export::name);
}

}  // namespace

SharedLibrary::SharedLibrary(std::string path, const lazyplug::platform::File& file)
    : path_(std::move(path)), fault_(lazyplug::platform::CheckElf(file)) {
  if (fault_) return;
  if (auto section = WithBytes(path_, file, ReadDynamicSection)) {
    dynamic_ = *std::move(section);
  } else {
    fault_ = {section.error().code, section.error().message, "reinstall or rebuild the plugin"};
  }
}

SharedLibrary::SharedLibrary(std::string path, const lazyplug::platform::File& file, MayBeProgram)
    : SharedLibrary(std::move(path), file) {
  Elf64_Ehdr header{};
  if (!file.ok() || !file.ReadAt(0, &header, sizeof header)) return;
  if (fault_ && (fault_->code == lazyplug::ErrorCode::kWrongMachine || header.e_type != ET_EXEC)) return;
  auto interpreter = WithBytes(path_, file, ReadInterpreter);
  if (!interpreter) {
    fault_ = {interpreter.error().code, interpreter.error().message, "reinstall or rebuild it"};
    return;
  }
  interpreter_ = *std::move(interpreter);
  if (!fault_) return;
  // A program at a fixed address is no library, which was its fault.
  fault_.reset();
  if (interpreter_.empty()) return;
  if (auto section = WithBytes(path_, file, ReadDynamicSection)) {
    dynamic_ = *std::move(section);
  } else {
    fault_ = {section.error().code, section.error().message, "reinstall or rebuild it"};
  }
}

const DynamicSection::Export* SharedLibrary::Definition(const DynamicSection::Import& import) const {
  const DynamicSection::Export* found = nullptr;
  for (const DynamicSection::Export& symbol : Named(dynamic_, import.name)) {
    if (import.version.name.empty() ? symbol.is_oldest : symbol.version == import.version.name)
      return &symbol;
    if (symbol.is_default && (import.version.name.empty() || symbol.version.empty())) found = &symbol;
  }
  return found;
}

std::set<std::uint64_t> SharedLibrary::AddressesTaken(const std::set<std::uint64_t>& functions) const {
  return WithBytes(path_, lazyplug::platform::File(path_),
                   [&](std::string_view bytes) { return FindAddressesTaken(bytes, functions); });
}

bool SharedLibrary::Exports(std::string_view name) const {
  return std::ranges::any_of(Named(dynamic_, name), &DynamicSection::Export::is_default);
}

bool SharedLibrary::SameBytes(const SharedLibrary& other) const {
  return this == &other || Digest() == other.Digest();
}

std::size_t SharedLibrary::Digest() const {
  if (!digest_) digest_ = WithBytes(path_, lazyplug::platform::File(path_), std::hash<std::string_view>());
  return *digest_;
}

const SharedLibrary& SharedLibraries::Open(const std::string& path) {
  auto& library = by_path_[path];
  if (library == nullptr) {
    const lazyplug::platform::File file(path);
    auto& same = file.ok() ? by_file_[{file.status().device, file.status().stamp.inode}] : library;
    if (same == nullptr) same = std::make_shared<SharedLibrary>(path, file);
    library = same;
  }
  return *library;
}

}  // namespace plugcheck
