// From a path to a plugin's entry point.
#pragma once

#include <lazyplug/plugin.h>

#include <optional>
#include <string>
#include <variant>

#include "base/fault.hpp"
#include "platform/file.hpp"

namespace lazyplug::platform {

inline constexpr char kEntrySymbol[] = "lazyplug_entry";

using EntryPoint = const lazyplug_plugin* (*)();

// What is wrong with `file` as a shared library for this machine. It runs none of its code. The cause has no
// subject, as in "is empty".
std::optional<base::Fault> CheckLibrary(const File& file);

// Checks the file and maps it, for good; one that has been replaced, beside the old. `path` is absolute. It
// runs the library's constructors, so the caller must hold no lock. Any thread may call it; the runtime keeps
// fork away from it. `opened` gets the file's stamp, if there is a file.
std::variant<EntryPoint, base::Fault> OpenLibrary(const std::string& path, Stamp* opened = nullptr);

// For a library that loads from a copy: from now on, what it needs is looked for in `folder` too. Only
// Windows can be told so.
void SearchAlsoIn(const std::string& folder);

// The C++ ABI that the library's classes are built for, from its file alone. Empty if it has no classes, or
// is damaged.
std::string ReadCxxAbi(const std::string& path);

// A C++ symbol as its source spells it; any other as it is.
std::string Demangle(const std::string& symbol);

}  // namespace lazyplug::platform
