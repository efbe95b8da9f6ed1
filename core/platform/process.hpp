// This process: its environment, and its forks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lazyplug::platform {

uint64_t ProcessId();

// The folder of the running program; empty if it is unknown.
std::string ProgramDirectory();
// That of the program or shared library that holds this code.
std::string CodeDirectory();

void ForgetVariable(const char* name);
// Of the environment; empty if it is not set. A set-uid program sees none.
std::string Variable(const char* name);
// Its non-empty parts.
std::vector<std::string> SplitVariable(const char* name, std::string_view separators);
// The same, for a list of directories as the system spells it.
std::vector<std::string> SplitPathVariable(const char* name);

// They run on the thread that forks. The child has no other thread.
void OnFork(void (*before)(), void (*in_parent)(), void (*in_child)());

}  // namespace lazyplug::platform
