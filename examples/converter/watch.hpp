#pragma once

#include "files.hpp"

// Converts each file that appears in `from`, for ever. Formats may be added, upgraded and crash meanwhile.
[[noreturn]] void Watch(const fs::path& plugins, const fs::path& from, const fs::path& to,
                        std::string_view extension);
