// Paths as text. On Windows that is UTF-8, and what these functions return has `/` between its parts.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace lazyplug::platform {

std::string PathText(const std::filesystem::path& path);
std::filesystem::path PathFromText(std::string_view text);

// On Windows, it turns each backslash.
std::string WithSlashes(std::string path);

// The length of the "/", "C:/" or "//server/share/" that it begins with. On Windows, "/x" and "C:x" have a
// root too, because no folder can be put before them.
size_t RootLength(std::string_view path);
inline bool IsAbsolute(std::string_view path) { return RootLength(path) > 0; }
// From the working directory, with links left as they are. If that directory is gone, the path is unchanged.
std::string Absolute(const std::string& path);

// Whether the path leads to something that is no link.
bool IsItself(const std::string& path);

// Empty if it is gone.
std::string WorkingDirectory();
void TryToEnter(const std::string& directory);

}  // namespace lazyplug::platform
