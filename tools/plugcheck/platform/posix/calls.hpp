// What the files of this folder share.
#pragma once

#include <sys/wait.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <system_error>

#include "plugcheck/platform/programs.hpp"

namespace plugcheck::platform {

inline std::error_code LastError() { return {errno, std::generic_category()}; }

inline void Require(bool succeeded, const char* otherwise = "") {
  if (!succeeded) throw std::system_error(LastError(), otherwise);
}

inline Ending WaitFor(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  if (!WIFSIGNALED(status)) return {WEXITSTATUS(status)};
  const int signal = WTERMSIG(status);
  return {.crash = "signal " + std::to_string(signal) + " (" + ::strsignal(signal) + ")"};
}

}  // namespace plugcheck::platform
