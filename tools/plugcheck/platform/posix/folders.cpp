#include "plugcheck/platform/folders.hpp"

#include <dirent.h>

#include <filesystem>
#include <memory>

#include "plugcheck/platform/posix/calls.hpp"

namespace plugcheck::platform {

std::error_code ListFolder(const std::string& folder, const std::function<void(const FolderEntry&)>& visit) {
  using enum FolderEntry::Kind;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream) return LastError();
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    const unsigned type = entry->d_type;
    const FolderEntry::Kind irregular = type == DT_LNK || type == DT_UNKNOWN ? kUnresolved : kOther;
    visit({name, type == DT_REG ? kFile : type == DT_DIR ? kFolder : irregular});
  }
  return {};
}

std::optional<std::string> ReadLink(const std::string& path) {
  std::error_code error;
  const std::string target = std::filesystem::read_symlink(path, error);
  return error ? std::nullopt : std::optional(target);
}

}  // namespace plugcheck::platform
