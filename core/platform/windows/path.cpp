#include "platform/path.hpp"

#include <algorithm>

#include "platform/windows/wide.hpp"

namespace lazyplug::platform {

std::string PathText(const std::filesystem::path& path) { return windows::PlainPath(path.native()); }

std::filesystem::path PathFromText(std::string_view text) { return windows::Wide(text); }

std::string WithSlashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

size_t RootLength(std::string_view path) {
  constexpr std::string_view kSlashes = "/\\";
  auto slash_at = [&](size_t at) { return path.find_first_of(kSlashes, at) == at; };
  auto past_next_slash = [&](size_t from) {
    return std::min(path.find_first_of(kSlashes, from), path.size() - 1) + 1;
  };
  if (path.find(':') == 1) return slash_at(2) ? 3 : 2;
  if (!slash_at(0)) return 0;
  return slash_at(1) ? past_next_slash(past_next_slash(2)) : 1;
}

std::string Absolute(const std::string& path) {
  const std::wstring full = windows::SystemPath(path);
  return full.empty() ? path : windows::PlainPath(full);
}

// With a backslash, the text does not show which folder it is in.
bool IsItself(const std::string& path) {
  return path.find('\\') == std::string::npos &&
         (GetFileAttributesW(windows::SystemPath(path).c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) == 0;
}

std::string WorkingDirectory() { return Absolute("."); }

void TryToEnter(const std::string& directory) {
  SetCurrentDirectoryW(windows::SystemPath(directory).c_str());
}

}  // namespace lazyplug::platform
