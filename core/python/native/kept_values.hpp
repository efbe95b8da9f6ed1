// Values that hold on to something of Python's. Any thread may release one, without the GIL.
#pragma once

#include <lazyplug/value.hpp>
#include <memory>

#include "interpreter.hpp"
#include "place.hpp"

namespace lazyplug::python {

// A capsule that owns it, so that it is destroyed with the GIL.
template <class T>
Object Encapsulate(std::unique_ptr<T> owned) {
  Object capsule = Checked(PyCapsule_New(owned.get(), nullptr, [](PyObject* last) {
    delete static_cast<T*>(PyCapsule_GetPointer(last, nullptr));
  }));
  static_cast<void>(owned.release());
  return capsule;
}

// `value`, with `holder` for its owner.
Value HeldBy(Ref holder, lazyplug_value value);

enum class Tensors : uint8_t { kCopied, kShared, kSharedArguments };
// For what an ArgumentReader has read: the same, free of that call's Scratch.
Value Detached(const lazyplug_value& value, const Place& place, Tensors tensors);
// The object that a tensor was made of with kSharedArguments; invalid for any other.
Ref SourceOfArgument(const lazyplug_value& tensor);

}  // namespace lazyplug::python
