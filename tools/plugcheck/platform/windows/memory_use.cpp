#include "plugcheck/platform/memory_use.hpp"

#include <windows.h>
// After windows.h, which it needs.
#include <psapi.h>

namespace plugcheck::platform {

MemoryUse::MemoryUse() {
  PROCESS_MEMORY_COUNTERS counters{};
  ::K32GetProcessMemoryInfo(::GetCurrentProcess(), &counters, sizeof counters);
  anonymous_ = static_cast<std::int64_t>(counters.WorkingSetSize);
}

}  // namespace plugcheck::platform
