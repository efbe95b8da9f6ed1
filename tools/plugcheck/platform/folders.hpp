// Folders and links.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace plugcheck::platform {

struct FolderEntry {
  // kUnresolved is a link or a junction, or anything on a file system whose listings do not tell.
  enum class Kind { kFile, kFolder, kUnresolved, kOther };

  std::string_view name;
  Kind kind;
};

// Visits all but "." and "..", in no order. It makes no call to the system for each.
std::error_code ListFolder(const std::string& folder, const std::function<void(const FolderEntry&)>& visit);

// What a link leads to, which may be relative to its folder. Nothing if it is no link.
std::optional<std::string> ReadLink(const std::string& path);

}  // namespace plugcheck::platform
