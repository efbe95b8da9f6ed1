// LAZYPLUG_THREADS, LAZYPLUG_STATS and LAZYPLUG_TRACE.
#pragma once

#include <lazyplug/stats.hpp>

namespace lazyplug::runtime {

class Core;

unsigned DefaultThreadCount();
Measure MeasureOfEnvironment();

// Prints and writes what the variables ask for, once per registry. With the lock.
void ReportToEnvironment(Core& core);

}  // namespace lazyplug::runtime
