#pragma once

#include "runtime/core.hpp"

namespace lazyplug::runtime {

// Refuses further calls, waits for running ones, and stops the plugins. Returns false if it must leave them
// running: the process is exiting, this thread is inside one, or the host holds an interface. Without the
// lock.
bool Close(Core& core, bool calls_may_run);

}  // namespace lazyplug::runtime
