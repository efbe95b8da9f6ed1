// Windows has no fnmatch.

#include <optional>

#include "platform/windows/wide.hpp"
#include "plugcheck/platform/text.hpp"

namespace plugcheck::platform {
namespace {

wchar_t TakeLiteral(std::wstring_view& glob) {
  if (glob.size() > 1 && glob.front() == L'\\') glob.remove_prefix(1);
  const wchar_t literal = glob.front();
  glob.remove_prefix(1);
  return literal;
}

// Removes what stands for one character, and tells whether that may be `c`.
bool TakeMatch(std::wstring_view& glob, wchar_t c) {
  if (glob.front() == L'?') return glob.remove_prefix(1), true;
  if (glob.front() == L'[') {
    const bool negated = glob.starts_with(L"[!") || glob.starts_with(L"[^");
    bool listed = false;
    for (std::wstring_view rest = glob.substr(negated ? 2 : 1); !rest.empty();) {
      const wchar_t first = TakeLiteral(rest);
      wchar_t last = first;
      if (rest.size() > 1 && rest[0] == L'-' && rest[1] != L']')
        rest.remove_prefix(1), last = TakeLiteral(rest);
      listed = listed || (first <= c && c <= last);
      if (rest.starts_with(L']')) return glob = rest.substr(1), listed != negated;
    }
  }
  return TakeLiteral(glob) == c;  // a bracket that is never closed stands for itself
}

}  // namespace

// After a mismatch, only the last star needs to take more.
bool MatchesGlob(const std::string& text, const std::string& glob) {
  const std::wstring wide_text = lazyplug::platform::windows::Wide(text);
  const std::wstring wide_glob = lazyplug::platform::windows::Wide(glob);
  std::wstring_view rest = wide_glob;
  std::optional<std::wstring_view> after_star;
  for (std::size_t at = 0, star_end = 0; at < wide_text.size();) {
    if (rest.starts_with(L'*')) {
      after_star = rest = rest.substr(1);
      star_end = at;
    } else if (!rest.empty() && TakeMatch(rest, wide_text[at])) {
      ++at;
    } else if (after_star) {
      rest = *after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return rest.find_first_not_of(L'*') == rest.npos;
}

}  // namespace plugcheck::platform
