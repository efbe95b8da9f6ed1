// Windows answers a DLL's path with the code that it first loaded from there, so later code loads from a
// copy.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

#include "platform/file.hpp"

namespace lazyplug::platform::windows {

// Returns the path of a fresh copy called `name`, in the user's temporary folder. A loaded DLL cannot be
// deleted, so that is left to the next process that makes a copy.
std::string CopyToLoad(const File& library, std::string_view name, std::error_code& error);

}  // namespace lazyplug::platform::windows
