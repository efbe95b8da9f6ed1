// For whoever waits for a child process.
#pragma once

#include <sys/wait.h>

namespace lazyplug::platform {

// macOS reports that too, though only ends are asked for.
inline bool IsStopped(const siginfo_t& info) { return info.si_code == CLD_STOPPED; }

// Leaves the child unreaped, so that the id of its process group cannot be given to another.
inline bool ChildHasEnded(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         (info.si_pid != 0 && !IsStopped(info));
}

}  // namespace lazyplug::platform
