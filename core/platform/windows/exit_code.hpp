#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "platform/windows/wide.hpp"

namespace lazyplug::platform::windows {

// What ended a process that has this exit code: "an access violation (0xC0000005)". Empty if it just exited.
inline std::string ExceptionText(DWORD code) {
  constexpr std::pair<DWORD, const char*> kFaults[] = {
      {EXCEPTION_ACCESS_VIOLATION, "an access violation"},
      {EXCEPTION_STACK_OVERFLOW, "a stack overflow"},
      {EXCEPTION_ILLEGAL_INSTRUCTION, "an illegal instruction"},
      {EXCEPTION_INT_DIVIDE_BY_ZERO, "a division by zero"},
      {EXCEPTION_BREAKPOINT, "a breakpoint"},
      {0xC0000374, "a damaged heap"},
      {0xC0000409, "an abort or a failed check"},
      {0xE06D7363, "an uncaught C++ exception"}};
  if (code < 0x80000000 || code > 0xFFFF0000) return "";
  const auto* known = std::ranges::find(kFaults, code, &std::pair<DWORD, const char*>::first);
  char number[16];
  std::snprintf(number, sizeof number, "0x%08lX", code);
  return base::Cat(known != std::end(kFaults) ? known->second : "an exception", " (", number, ")");
}

}  // namespace lazyplug::platform::windows
