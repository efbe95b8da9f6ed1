// The arguments choose the code: a handle the generation that made it, and a tensor its device's library.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <lazyplug/tensor.hpp>
#include <span>

#include "runtime/calls/target.hpp"

namespace lazyplug::runtime {

struct Route {
  const Plugin* plugin;
  Device device{};
};

// The arguments have been checked. An error's message does not name the function.
Result<Route> ChooseRoute(const Target& target, const Plugin& serving, std::span<const lazyplug_value> args);

}  // namespace lazyplug::runtime
