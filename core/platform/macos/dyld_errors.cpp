#include "platform/macos/dyld_errors.hpp"

#include <algorithm>
#include <cerrno>
#include <optional>
#include <string>

#include "base/text.hpp"
#include "platform/library.hpp"
#include "platform/library_faults.hpp"

namespace lazyplug::platform {
namespace {

// The rest of the line after `label`, without the quotes, brackets or UUID that some versions of dyld add.
std::string_view Field(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + label.size());
  text = text.substr(0, text.find('\n'));
  if (const size_t end = text.find("> "); text.starts_with('<') && end != std::string_view::npos)
    text.remove_prefix(end + 2);
  const bool wrapped = text.size() > 1 && (text.starts_with('\'') || text.starts_with('('));
  return wrapped ? text.substr(1, text.size() - 2) : text;
}

bool HasErrno(std::string_view text, int number) {
  const std::string words = base::Cat("errno=", number);
  return text.ends_with(words) || text.find(words + ")") != std::string_view::npos;
}

// dyld lists where it looked, as "tried: 'PATH' (WHY), 'PATH' (WHY)". Returns the first that exists.
std::optional<std::string> FoundCandidate(std::string_view text) {
  constexpr std::string_view kEnd = "' (";
  size_t start = text.find("tried: '");
  for (; start != std::string_view::npos; start = text.find("), '", start)) {
    start = text.find('\'', start) + 1;
    std::string candidate(text.substr(start, text.find(kEnd, start) - start));
    if (StatusOf(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace

base::Fault ExplainDyld(std::string_view path, std::string_view text, MachCpu cpu) {
  if (HasErrno(text, EMFILE) || HasErrno(text, ENFILE) || HasErrno(text, ENOMEM)) return NoRoomToLoad(text);
  for (const std::string_view label : {"Symbol not found: ", "symbol not found in flat namespace "}) {
    std::string_view symbol = Field(text, label);
    if (symbol.empty()) continue;
    if (symbol.starts_with('_')) symbol.remove_prefix(1);  // the linker puts one before every name
    const std::string_view object = Field(text, "Referenced from: ");
    return UndefinedSymbol(object.empty() || object.starts_with(path) ? "its library" : object,
                           Demangle(std::string(symbol)));
  }
  if (const std::string_view needed = Field(text, "Library not loaded: "); !needed.empty()) {
    const std::optional<std::string> found = FoundCandidate(text);
    if (!found) {
      return MissingDependency(
          needed,
          "install it where the dynamic linker looks, or give the plugin a run path such as @loader_path");
    }
    if (const std::optional<base::Fault> fault = CheckMachO(File(*found), cpu))
      return UnfitDependency(*found, fault->cause);
  }
  base::Fault fault = RefusedByLinker(text);
  if (text.find("code signature") != std::string_view::npos)
    fault.remedy = "sign that library with codesign, in a way that this program's own signature allows";
  return fault;
}

}  // namespace lazyplug::platform
