// What we know of array libraries. None is ever imported: a program that holds their arrays has done so.
#pragma once

#include <lazyplug/value.hpp>

#include "dlpack.hpp"
#include "interpreter.hpp"

namespace lazyplug::python {

enum class Framework : uint8_t { kNone, kNumpy, kTorch };

struct TypeFacts {
  Framework framework = Framework::kNone;
  bool numpy_scalar = false;
  bool numpy_bool = false;
  bool masked = false;
  bool array_api = false;  // it names its library, as the array API standard has it
  const dlpack::ExchangeApi* exchange = nullptr;
};

TypeFacts FactsOf(Ref object);

// A tensor that owns its memory, as an array of the same library as `like`, which may be invalid; as a
// lazyplug.Tensor if that cannot hold it.
Object FromTensor(const lazyplug_value& tensor, Ref like);

// For a lazyplug.Tensor. Invalid if NumPy has no such dtype.
Object ToNumpy(Ref tensor);

// Tells autograd that a list of PyTorch tensors changed, so that it refuses a gradient from their old values.
// It may shorten the list.
void MarkWritten(Ref tensors);

}  // namespace lazyplug::python
