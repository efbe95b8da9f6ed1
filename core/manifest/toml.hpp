// toml++, as a copy that is ours alone: under another name, it cannot clash with a host's own version.
// toml.cpp compiles it.
#pragma once

#define TOML_HEADER_ONLY 0
#define TOML_ENABLE_FORMATTERS 0
#define TOML_ENABLE_WINDOWS_COMPAT 0
#define toml lazyplug_toml
#include <toml++/toml.h>
#undef toml

namespace toml = lazyplug_toml;
