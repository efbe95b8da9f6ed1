#include "platform/path.hpp"

namespace lazyplug::platform {

std::string PathText(const std::filesystem::path& path) { return path.native(); }

std::filesystem::path PathFromText(std::string_view text) { return text; }

std::string WithSlashes(std::string path) { return path; }

size_t RootLength(std::string_view path) { return path.starts_with('/') ? 1 : 0; }

std::string Absolute(const std::string& path) {
  if (IsAbsolute(path)) return path;
  std::error_code gone;
  const std::filesystem::path absolute = std::filesystem::absolute(path, gone);
  return gone ? path : absolute.native();
}

bool IsItself(const std::string& path) {
  std::error_code error;
  return !std::filesystem::is_symlink(path, error) && !error;
}

std::string WorkingDirectory() {
  std::error_code gone;
  return std::filesystem::current_path(gone);
}

void TryToEnter(const std::string& directory) {
  std::error_code gone;
  std::filesystem::current_path(directory, gone);
}

}  // namespace lazyplug::platform
