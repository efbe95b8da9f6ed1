// Plugins that the host's Interpreter runs.
#pragma once

#include <lazyplug/interpreter.hpp>
#include <memory>

#include "backends/backend.hpp"

namespace lazyplug::backends {

// Its Load imports the module. Several threads may each do that for one plugin, with a backend of their own.
std::unique_ptr<Backend> Interpreted(Interpreter& interpreter, Interpreter::Module module);

}  // namespace lazyplug::backends
