#include "platform/library.hpp"

#include <array>
#include <boost/dll/shared_library.hpp>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "platform/library_faults.hpp"
#include "platform/mutex.hpp"
#include "platform/path.hpp"
#include "platform/windows/copies.hpp"
#include "platform/windows/imports.hpp"
#include "platform/windows/pe.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform {
namespace {

// Which file each path has stood for, and the name under which that one is loaded.
class MappedFiles {
 public:
  static MappedFiles& Get() {
    static MappedFiles& files = *new MappedFiles;  // threads may outlive main()
    return files;
  }

  // The first file at a path loads from there, and any later one from a copy. So does one with no suffix, to
  // which Windows would add its own.
  std::string Claim(const std::string& path, const File& file, std::error_code& error) {
    const std::string name = path.substr(path.rfind('/') + 1);
    const bool has_suffix = name.find('.') != std::string::npos;
    const Lock lock(mutex_);
    auto& versions = mappings_[Key(path)];
    auto known = versions.find(VersionOf(file));
    if (known == versions.end()) {
      std::string from = versions.empty() && has_suffix
                             ? path
                             : windows::CopyToLoad(file, has_suffix ? name : name + ".dll", error);
      if (error) return from;
      known = versions.emplace(VersionOf(file), Mapping{std::move(from)}).first;
    }
    ++known->second.claims;
    return known->second.from;
  }

  // After a load that failed, and so mapped nothing.
  void Withdraw(const std::string& path, const File& file) {
    const Lock lock(mutex_);
    auto& versions = mappings_.at(Key(path));
    if (--versions.at(VersionOf(file)).claims == 0) versions.erase(VersionOf(file));
  }

 private:
  using Version = std::tuple<uint64_t, uint64_t, int64_t>;
  struct Mapping {
    std::string from;
    size_t claims = 0;
  };

  static Version VersionOf(const File& file) {
    const Stamp& stamp = file.status().stamp;
    return {stamp.inode, stamp.size, stamp.modified_ns};
  }
  static std::wstring Key(const std::string& path) {
    std::wstring key = windows::Wide(path);
    key.resize(LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, key.data(), static_cast<int>(key.size()),
                             key.data(), static_cast<int>(key.size()), nullptr, nullptr, 0));
    return key;
  }

  Mutex mutex_;
  std::map<std::wstring, std::map<Version, Mapping>> mappings_ ABSL_GUARDED_BY(mutex_);
};

// Windows would tell the user of a damaged or missing DLL itself, in a box that waits for a click.
class NoDialogs {
 public:
  NoDialogs() { SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &before_); }
  NoDialogs(const NoDialogs&) = delete;
  ~NoDialogs() { SetThreadErrorMode(before_, nullptr); }

 private:
  DWORD before_ = 0;
};

// A process has 1,088 slots for thread-local data. A library with MinGW's C++ runtime in it takes one, and
// aborts if there is none.
bool HasSlotsToSpare() {
  std::array<DWORD, 16> slots;
  for (DWORD& slot : slots) slot = TlsAlloc();
  for (const DWORD slot : slots) TlsFree(slot);
  return slots.back() != TLS_OUT_OF_INDEXES;
}

base::Fault ExplainRefusal(const std::string& path, DWORD number) {
  const std::error_code error = windows::ErrorOf(number);
  if (IsShortage(error)) return NoRoomToLoad(error.message());
  if (number == ERROR_DLL_INIT_FAILED) {
    return {ErrorCode::kLoadFailed,
            "a DllMain or a static constructor failed, in its library or in a DLL that it needs",
            "do that work in the plugin's init, where a failure has a message"};
  }
  if (std::optional<base::Fault> fault = windows::BlameImport(path)) return *std::move(fault);
  return RefusedByLinker(error.message());
}

}  // namespace

void SearchAlsoIn(const std::string& folder) {
  static auto& mutex = *new Mutex;
  static auto& added = *new std::set<std::string>;
  const Lock lock(mutex);
  if (added.insert(folder).second) AddDllDirectory(windows::SystemPath(folder).c_str());
}

std::string ReadCxxAbi(const std::string& path) { return windows::PeFile(File(path)).TextIn(".lazyabi"); }

std::variant<EntryPoint, base::Fault> OpenLibrary(const std::string& given, Stamp* opened) {
  const std::string path = Absolute(given);
  const NoDialogs quiet;
  const File file(path);
  if (opened != nullptr) *opened = file.status().stamp;
  if (std::optional<base::Fault> fault = CheckLibrary(file)) return OfItsLibrary(*std::move(fault));
  if (!HasSlotsToSpare()) {
    return base::Fault{
        ErrorCode::kOutOfResources,
        "its library cannot be loaded now: the process has used up its slots for thread-local data",
        "restart the program; in future, isolate a plugin that is reloaded often"};
  }
  std::error_code error;
  const std::string from = MappedFiles::Get().Claim(path, file, error);
  if (error) {
    return base::Fault{
        ErrorCode::kLoadFailed,
        base::Cat("its library must load from a copy, and ", from, " cannot be written: ", error.message()),
        "set TMP to a folder with room, or restart the program"};
  }
  if (from != path) SearchAlsoIn(path.substr(0, path.rfind('/') + 1));

  // Without search_system_folders, Boost puts the working directory before a path that starts with two
  // backslashes.
  namespace dll = boost::dll;
  const auto mode =
      static_cast<dll::load_mode::type>(windows::kDllSearch) | dll::load_mode::search_system_folders;
  const dll::shared_library library(windows::SystemPath(from), error, mode);
  if (!library.is_loaded()) {
    MappedFiles::Get().Withdraw(path, file);
    return ExplainRefusal(path, error.value());
  }
  // Pointers into the library stay good after `library` is gone.
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(library.native()), &pinned);
  if (const FARPROC entry = GetProcAddress(pinned, kEntrySymbol))
    return reinterpret_cast<EntryPoint>(reinterpret_cast<void (*)()>(entry));
  return NoEntryPoint();
}

}  // namespace lazyplug::platform
