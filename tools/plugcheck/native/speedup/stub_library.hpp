// Builds a plan: one library with the stubs of all that is deferred, which the dynamic linker meets under
// each of their names, and the launcher that puts it in the linker's way. No existing file is edited or
// copied.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "plugcheck/native/speedup/obstacles.hpp"
#include "plugcheck/native/speedup/workshop.hpp"

namespace plugcheck::native {

// What the uses open with dlopen.
struct Plugins {
  std::set<std::string> names;  // those without a slash, found or not
  std::set<std::string> paths;  // of the files, and of all that they bring
};

// Returns what must be preloaded; empty if nothing is deferred. Throws Failure.
std::string BuildStubLibrary(const StartUp& start_up, const Stubbing& stubbing, const Plan& plan,
                             const Plugins& plugins, const Workshop& workshop);
void BuildLauncher(const StartUp& start_up, const Plan& plan, const Plugins& plugins,
                   const std::string& preload, const Workshop& workshop);

// LD_LIBRARY_PATH and LD_PRELOAD, with these added to the user's.
std::vector<std::string> LinkerVariables(std::vector<std::string> folders, const std::string& preload);

}  // namespace plugcheck::native
