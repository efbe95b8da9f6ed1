// A path is a string with `/` between its parts, on every system. An empty folder is the working one.
// std::filesystem would not do: on MinGW it breaks network paths and long ones, and sees no links.
#pragma once

#include <string>
#include <string_view>

namespace plugcheck {

// These go by the text alone.
std::string JoinPath(std::string_view folder, std::string_view path);
std::string_view FileName(std::string_view path);
std::string_view FolderOf(std::string_view path);
// Without "." and "..", as far as that is possible, or a last slash.
std::string NormalPath(std::string_view path);
// Absolute and normal.
std::string AbsolutePath(const std::string& path);
// The way from `folder` to `path`. It is absolute if they are on different drives.
std::string RelativePath(const std::string& path, const std::string& folder);

// These ask the file system, and follow links.
bool Exists(const std::string& path);
bool IsFile(const std::string& path);
bool IsFolder(const std::string& path);
// Throws Failure if the path leads nowhere.
std::string RealPath(const std::string& path);
// Absolute, and free of links as far as it exists.
std::string ResolvedPath(const std::string& path);

// Whether anything has this name, even a link that leads nowhere.
bool IsTaken(const std::string& path);
// Its last part as its folder lists it. A file system that ignores case accepts other spellings too.
std::string NameOnDisk(const std::string& path);

}  // namespace plugcheck
