// What the files themselves say against putting a library off.
#pragma once

#include <vector>

#include "plugcheck/native/speedup/plan.hpp"

namespace plugcheck::native {

std::vector<Tie> FindObstacles(const StartUp& start_up);

// For a library that a use opens with dlopen.
std::vector<Tie> FindObstaclesOfPlugin(const StartUp& start_up, const SharedLibrary& plugin);

// An inline function, a template or a table of C++, of which each library has a copy.
bool IsInline(const DynamicSection::Export& symbol);

// The assembler and the version script take no other.
bool IsPlainName(std::string_view name);

// Part of glibc, or the unwinder that glibc opens by itself.
bool IsCRuntime(const StartUp::Module& module);

// How LD_PRELOAD, which splits at spaces and colons, can name an eager library. Empty if it cannot.
std::string PreloadName(const StartUp::Module& module);

}  // namespace plugcheck::native
