#include "platform/library.hpp"

#include <sys/statvfs.h>

#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "platform/file.hpp"
#include "platform/library_faults.hpp"
#include "platform/linux/elf.hpp"
#include "platform/posix/system.hpp"

namespace lazyplug::platform {
namespace {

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
  if (text.starts_with(path + ": ")) return std::nullopt;
  if (const size_t at = text.find(": wrong ELF class: ELFCLASS32"); at != std::string::npos)
    return UnfitDependency(text.substr(0, at), "is for a 32-bit machine");
  // The object's path may itself hold the separator.
  for (size_t at = text.find('/'); (at = text.find(": ", at)) != std::string::npos; ++at) {
    const std::string object = text.substr(0, at);
    const File file(object);
    if (file.missing()) continue;
    if (const std::optional<base::Fault> fault = CheckElf(file)) return UnfitDependency(object, fault->cause);
    break;
  }
  return std::nullopt;
}

// `text` is dlerror's "OBJECT: COMPLAINT". In a translated locale it stays kLoadFailed, with the text.
base::Fault ExplainRefusal(const std::string& path, const std::string& text) {
  if (TellsOfShortage(path, text)) return NoRoomToLoad(text);
  constexpr std::string_view kUndefined = ": undefined symbol: ";
  if (const size_t at = text.find(kUndefined); at != std::string::npos) {
    const std::string object = text.substr(0, at);
    const std::string symbol = text.substr(at + kUndefined.size());  // "NAME" or "NAME, version V"
    const size_t comma = std::min(symbol.find(','), symbol.size());
    return UndefinedSymbol(object == path ? "its library" : object,
                           Demangle(symbol.substr(0, comma)) + symbol.substr(comma));
  }
  if (const size_t at = text.find(": cannot open shared object file");
      at != std::string::npos && !text.starts_with(path)) {
    return MissingDependency(text.substr(0, at),
                             "install it where the dynamic linker looks, or give the plugin a run path");
  }
  if (std::optional<base::Fault> fault = BlameDependency(path, text)) return *std::move(fault);
  return RefusedByLinker(text);
}

}  // namespace

std::optional<base::Fault> CheckLibrary(const File& file) { return CheckElf(file); }

std::string ReadCxxAbi(const std::string& path) { return ReadNote(File(path), "lazyplug"); }

std::variant<std::string, base::Fault> native::LinkersName(const std::string& path) {
  const std::string_view token = FindPathToken(path);
  if (token.empty()) return path;
  return base::Fault{ErrorCode::kLoadFailed,
                     base::Cat("the dynamic linker would replace ", token, " in its library's path"),
                     "move the plugin to a path without it"};
}

// It compares names as they are spelt, so another spelling is enough to map a new file beside the old.
std::variant<EntryPoint, base::Fault> native::MapLibrary(const std::string& /*name*/,
                                                         const std::string& spelling) {
  const std::variant<EntryPoint, std::string> mapped = Dlopen(spelling);
  if (const auto* complaint = std::get_if<std::string>(&mapped)) return ExplainRefusal(spelling, *complaint);
  return std::get<EntryPoint>(mapped);
}

}  // namespace lazyplug::platform
