#pragma once

#include <lazyplug/plugin.h>

#include <algorithm>

#include "frameworks.hpp"
#include "place.hpp"
#include "scratch.hpp"

namespace lazyplug::python {

// A view of a Python object's memory. A plugin that returns the argument returns the address of `tensor`.
struct TensorArgument {
  lazyplug_tensor tensor;
  PyObject* source;
};

// Whether we may read its elements ourselves. For an argument, the runtime judges that.
inline bool IsPlainMemory(const lazyplug_tensor& tensor) {
  return tensor.device_type == LAZYPLUG_DEVICE_CPU && tensor.dtype.lanes == 1 && tensor.dtype.bits > 0 &&
         tensor.dtype.bits % 8 == 0 &&
         std::all_of(tensor.shape, tensor.shape + tensor.ndim, [](int64_t extent) { return extent >= 0; });
}

// Copies only misaligned input. Null if the object is no kind of tensor. The caller keeps `object` alive.
const TensorArgument* ViewTensor(Ref object, const TypeFacts& facts, bool writable, const Place& place,
                                 Scratch& scratch);

// Sets an item for each of a long tuple of ordinary PyTorch tensors, at a fraction of that cost. False for
// any other tuple, which must then be read one by one.
bool ViewTorchTensors(Ref tuple, const Place& place, Scratch& scratch, lazyplug_value* items);

}  // namespace lazyplug::python
