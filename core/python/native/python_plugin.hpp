// Plugins that are written in Python. lazyplug/_python_plugin.py imports them.
#pragma once

#include <lazyplug/interpreter.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "interpreter.hpp"

namespace lazyplug::python {

// `owner` is a weak reference to the lazyplug.Registry.
std::shared_ptr<Interpreter> NewInterpreter(Ref owner);

// The Asker of the plugin whose function or import this thread is in; None if there is none.
Object RunningPlugin(Ref module);

// Whether all its types are such that a Python object can be seen to fit, and be passed on as it is.
bool IsSimple(const Signature& signature);

// For a simple signature: calls the plugin's Python function with these very objects, and keeps the GIL.
// Invalid if an argument needs converting, or no Python function serves `function` now.
Object CallDirectly(const DynamicFunction& function, const Signature& signature, PyObject* const* args);

}  // namespace lazyplug::python
