// Who may change a file.
#pragma once

#include <string>

#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {

// Whether nobody may but this process's user, and those who may change anything.
bool IsThisUsersAlone(HANDLE file);

// Makes such a file, open for writing. It fails if the name is taken.
HANDLE CreateForThisUser(const std::wstring& path);

}  // namespace lazyplug::platform::windows
