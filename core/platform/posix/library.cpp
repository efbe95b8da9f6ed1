#include "platform/library.hpp"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>
#include <map>
#include <optional>

#include "platform/file.hpp"
#include "platform/library_faults.hpp"
#include "platform/mutex.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

// Another name for the same file, for each number: "dir/./libp.so", "dir/.//libp.so", ... Number 0 is `path`.
std::string Spelling(const std::string& path, size_t number) {
  std::string spelling = path;
  for (const size_t name = path.rfind('/') + 1; number > 0; number /= 2)
    spelling.insert(name, number % 2 == 1 ? "./" : "/");
  return spelling;
}

// The dynamic linker answers a name that it has seen with the old code, whatever is there now.
class MappedFiles {
 public:
  static MappedFiles& Get() {
    static MappedFiles& files = *new MappedFiles;  // threads may outlive main()
    return files;
  }

  // Notes what is about to be mapped, and returns the name that gives this very file. There is none if a
  // mapped file has been written over, because the dynamic linker also knows a file by its inode.
  std::optional<std::string> Claim(const std::string& path, const File& file) {
    Stamp stamp = file.status().stamp;
    stamp.changed_ns = 0;  // chmod and new links leave the code alone
    const Lock lock(mutex_);
    for (size_t number = 0;; ++number) {
      auto& [name, mapping] = *mappings_.try_emplace(Spelling(path, number), Mapping{stamp}).first;
      if (mapping.stamp.inode != stamp.inode) continue;
      if (mapping.stamp != stamp) return std::nullopt;
      ++mapping.claims;
      return name;
    }
  }

  // After a dlopen that failed, and so mapped nothing.
  void Withdraw(const std::string& name) {
    const Lock lock(mutex_);
    if (--mappings_.at(name).claims == 0) mappings_.erase(name);
  }

 private:
  struct Mapping {
    Stamp stamp;
    size_t claims = 0;
  };

  Mutex mutex_;
  std::map<std::string, Mapping> mappings_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::variant<EntryPoint, std::string> Dlopen(const std::string& name) {
  // Without rtld_now, an undefined symbol ends the process at the first call. With RTLD_NODELETE, pointers
  // into the library stay good after `library` is gone.
  namespace dll = boost::dll;
  const auto mode = dll::load_mode::rtld_now | dll::load_mode::rtld_local |
                    static_cast<dll::load_mode::type>(RTLD_NODELETE);
  dll::fs::error_code error;  // its value is noise
  const dll::shared_library library(name, error, mode);
  if (library.is_loaded()) return reinterpret_cast<EntryPoint>(dlsym(library.native(), kEntrySymbol));
  const char* complaint = dlerror();
  return complaint == nullptr ? "no reason given" : complaint;
}

void SearchAlsoIn(const std::string& /*folder*/) {}

std::variant<EntryPoint, base::Fault> OpenLibrary(const std::string& path, Stamp* opened) {
  std::variant<std::string, base::Fault> name;
  std::optional<std::string> spelling;
  {
    const File file(path);
    if (opened != nullptr) *opened = file.status().stamp;
    if (std::optional<base::Fault> fault = CheckLibrary(file)) return OfItsLibrary(*std::move(fault));
    name = native::LinkersName(path);
    if (auto* fault = std::get_if<base::Fault>(&name)) return std::move(*fault);
    spelling = MappedFiles::Get().Claim(std::get<std::string>(name), file);
  }
  if (!spelling) {
    return base::Fault{ErrorCode::kRestartRequired,
                       "its library was written over after this process mapped it: restart required",
                       "restart the program; in future, rename a new library into place"};
  }
  std::variant<EntryPoint, base::Fault> mapped = native::MapLibrary(std::get<std::string>(name), *spelling);
  if (std::holds_alternative<base::Fault>(mapped)) {
    MappedFiles::Get().Withdraw(*spelling);
  } else if (std::get<EntryPoint>(mapped) == nullptr) {
    return NoEntryPoint();
  }
  return mapped;
}

}  // namespace lazyplug::platform
