// A job holds a process and all that it starts, and ends them when its last handle goes.
#pragma once

#include <string>

#include "platform/child.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {

// These two throw std::system_error.
Descriptor NewJob(DWORD more_limits = 0);
// Takes over a process that was made suspended, and lets it run. Returns its handle.
Descriptor RunInJob(const Descriptor& job, const PROCESS_INFORMATION& started, const std::string& program);

// Kills what is left, waits, and returns the exit code of `process`: `if_killed`, if it was still running.
DWORD EndJob(const Descriptor& job, const Descriptor& process, DWORD if_killed);

}  // namespace lazyplug::platform::windows
