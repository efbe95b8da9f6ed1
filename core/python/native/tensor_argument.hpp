#pragma once

#include <lazyplug/plugin.h>

#include "frameworks.hpp"
#include "place.hpp"
#include "scratch.hpp"

namespace lazyplug::python {

// A view of a Python object's memory. A plugin that returns the argument returns the address of `tensor`.
struct TensorArgument {
  lazyplug_tensor tensor;
  PyObject* source;
};

// Copies only misaligned input. Null if the object is no kind of tensor. The caller keeps `object` alive.
const TensorArgument* ViewTensor(nb::handle object, const TypeFacts& facts, bool writable, const Place& place,
                                 Scratch& scratch);

}  // namespace lazyplug::python
