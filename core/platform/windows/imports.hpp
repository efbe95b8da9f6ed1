// The DLLs that a plugin needs.
#pragma once

#include <optional>
#include <string>

#include "base/fault.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {

// Beside the plugin, beside the program, in the folders of AddDllDirectory and in System32. Neither in the
// working directory nor on PATH, where anyone may have put a DLL of the same name.
inline constexpr DWORD kDllSearch = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;

// Windows says only that some DLL or function is missing. This finds which, and may load the others to do so.
std::optional<base::Fault> BlameImport(const std::string& library);

}  // namespace lazyplug::platform::windows
