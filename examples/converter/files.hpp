#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>

namespace fs = std::filesystem;

// In lower case, with its dot.
inline std::string ExtensionOf(const fs::path& file) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

inline std::string Read(const fs::path& path) {
  std::string content(fs::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content)))
    throw std::system_error(errno, std::generic_category());
  return content;
}

inline void Write(const fs::path& path, std::string_view content) {
  if (!(std::ofstream(path, std::ios::binary) << content).flush())
    throw std::system_error(errno, std::generic_category());
}
