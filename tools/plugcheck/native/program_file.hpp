#pragma once

#include <string>

namespace plugcheck {

// Whether `speedup` wrote this file.
bool IsLauncher(const std::string& path);

// Throws Failure if it did.
void RefuseLauncher(const std::string& path);

}  // namespace plugcheck
