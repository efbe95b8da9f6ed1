#include "platform/library.hpp"

#include <dlfcn.h>
#include <sys/statvfs.h>

#include <cxxabi.h>
#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <cstdlib>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "platform/linux/elf.hpp"
#include "platform/mutex.hpp"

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

std::optional<base::Fault> CheckExpansions(const std::string& path) {
  const std::string_view token = FindPathToken(path);
  if (token.empty()) return std::nullopt;
  return base::Fault{ErrorCode::kLoadFailed,
                     base::Cat("the dynamic linker would replace ", token, " in its library's path"),
                     "move the plugin to a path without it"};
}

// dlerror gives no errno. A segment cannot be mapped for lack of memory, or on a file system mounted noexec.
bool TellsOfShortage(const std::string& path, std::string_view text) {
  for (const int error : {EMFILE, ENFILE, ENOMEM}) {
    if (text.ends_with(base::ErrnoText(error))) return true;
  }
  struct statvfs mount{};
  return text.ends_with("failed to map segment from shared object") && statvfs(path.c_str(), &mount) == 0 &&
         (mount.f_flag & ST_NOEXEC) == 0;
}

// The linker's complaint may be about a library that the plugin needs, which rebuilding would not mend.
std::optional<base::Fault> BlameDependency(const std::string& path, const std::string& text) {
  const auto blame = [](const std::string& library, std::string_view cause) {
    return base::Fault{ErrorCode::kLoadFailed, base::Cat("its library needs ", library, ", which ", cause),
                       "reinstall " + library};
  };
  if (text.starts_with(path + ": ")) return std::nullopt;
  if (const size_t at = text.find(": wrong ELF class: ELFCLASS32"); at != std::string::npos)
    return blame(text.substr(0, at), "is for a 32-bit machine");
  // The object's path may itself hold the separator.
  for (size_t at = text.find('/'); (at = text.find(": ", at)) != std::string::npos; ++at) {
    const std::string object = text.substr(0, at);
    const File file(object);
    if (file.missing()) continue;
    if (const std::optional<base::Fault> fault = CheckElf(file)) return blame(object, fault->cause);
    break;
  }
  return std::nullopt;
}

// `text` is dlerror's "OBJECT: COMPLAINT". In a translated locale it stays kLoadFailed, with the text.
base::Fault ExplainRefusal(const std::string& path, const std::string& text) {
  if (TellsOfShortage(path, text)) return base::Shortage("its library cannot be loaded now: " + text);
  constexpr std::string_view kUndefined = ": undefined symbol: ";
  if (const size_t at = text.find(kUndefined); at != std::string::npos) {
    const std::string object = text.substr(0, at);
    const std::string symbol = text.substr(at + kUndefined.size());  // "NAME" or "NAME, version V"
    const size_t comma = std::min(symbol.find(','), symbol.size());
    return {ErrorCode::kUndefinedSymbol,
            base::Cat(object == path ? "its library" : object, " needs the symbol ",
                      Demangle(symbol.substr(0, comma)), symbol.substr(comma), ", which nothing defines"),
            "link the plugin against the library that defines it"};
  }
  if (const size_t at = text.find(": cannot open shared object file");
      at != std::string::npos && !text.starts_with(path)) {
    return {ErrorCode::kLibraryDependencyMissing,
            base::Cat("its library needs ", text.substr(0, at), ", which was not found"),
            "install it where the dynamic linker looks, or give the plugin a run path"};
  }
  if (std::optional<base::Fault> fault = BlameDependency(path, text)) return *std::move(fault);
  return {ErrorCode::kLoadFailed, "the dynamic linker refused its library: " + text,
          "rebuild the plugin for this system"};
}

}  // namespace

std::string Demangle(const std::string& symbol) {
  char* readable =
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
  std::string name = readable == nullptr ? symbol : readable;
  std::free(readable);
  return name;
}

std::string ReadCxxAbi(const std::string& path) { return ReadNote(File(path), "lazyplug"); }

std::variant<EntryPoint, base::Fault> OpenLibrary(const std::string& path, Stamp* opened) {
  std::optional<std::string> name;
  {
    const File file(path);
    if (opened != nullptr) *opened = file.status().stamp;
    if (std::optional<base::Fault> fault = CheckElf(file))
      return base::Fault{fault->code, "its library " + fault->cause, fault->remedy};
    if (std::optional<base::Fault> fault = CheckExpansions(path)) return *std::move(fault);
    name = MappedFiles::Get().Claim(path, file);
    if (!name) {
      return base::Fault{ErrorCode::kRestartRequired,
                         "its library was written over after this process mapped it: restart required",
                         "restart the program; in future, rename a new library into place"};
    }
  }

  // Without rtld_now, an undefined symbol ends the process at the first call. With RTLD_NODELETE, pointers
  // into the library stay good after `library` is gone.
  namespace dll = boost::dll;
  const auto mode = dll::load_mode::rtld_now | dll::load_mode::rtld_local |
                    static_cast<dll::load_mode::type>(RTLD_NODELETE);
  dll::fs::error_code error;  // its value is noise
  const dll::shared_library library(*name, error, mode);
  if (!library.is_loaded()) {
    const char* complaint = dlerror();
    base::Fault fault = ExplainRefusal(*name, complaint == nullptr ? "no reason given" : complaint);
    MappedFiles::Get().Withdraw(*name);
    return fault;
  }
  if (void* entry = dlsym(library.native(), kEntrySymbol)) return reinterpret_cast<EntryPoint>(entry);
  return base::Fault{ErrorCode::kNoEntryPoint, base::Cat("its library does not export ", kEntrySymbol),
                     "define it with LAZYPLUG_PLUGIN or LAZYPLUG_ENTRY, and rebuild"};
}

}  // namespace lazyplug::platform
