#pragma once

#include <string>

namespace plugcheck {

// The program that a shell finds for `name`, unless the working folder has such a file. Else `name` itself.
std::string SearchPath(const std::string& name);

// Whether `speedup` wrote this file.
bool IsLauncher(const std::string& path);

// Throws Failure if it did.
void RefuseLauncher(const std::string& path);

}  // namespace plugcheck
