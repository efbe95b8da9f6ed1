#pragma once

#include <lazyplug/plugin.h>

namespace lazyplug::runtime {

// Each takes a Slot as its context.
extern const lazyplug_host kHostServices;

}  // namespace lazyplug::runtime
