// Copies of a library. dyld opens a file only by name, and answers a real path that it has seen with the old
// code.
#pragma once

#include <string>

#include "platform/file.hpp"

namespace lazyplug::platform {

// The system's folder for this user's temporary files, which it clears from time to time. It ends in a slash.
std::string TemporaryFolder();

// Returns the path of a hidden copy in `folder`, which is the same whenever this process copies this file
// there. Empty if it cannot be written.
std::string CopyInto(const std::string& folder, const File& file);

}  // namespace lazyplug::platform
