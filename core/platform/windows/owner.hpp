// Who may change a file.
#pragma once

#include <string>

#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {

// Makes a file that is this user's alone, open for writing. It fails if the name is taken.
HANDLE CreateForThisUser(const std::wstring& path);

}  // namespace lazyplug::platform::windows
