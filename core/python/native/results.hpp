#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/function.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "interpreter.hpp"
#include "tensor_object.hpp"

namespace lazyplug::python {

class DeviceCall;

// For each `mut` tensor that a callback got as a copy: that, and the original.
using WrittenCopies = std::vector<std::pair<OwnedTensor, OwnedTensor>>;

// Turns checked values into Python objects: a call's result, or a callback's arguments.
struct ObjectMaker {
  Object Make(const lazyplug_value& value, const Type& type) const {
    if (value.kind == LAZYPLUG_FLOAT) return Checked(PyFloat_FromDouble(value.as.real));
    if (value.kind == LAZYPLUG_INT) return Checked(PyLong_FromLongLong(value.as.integer));
    return MakeOther(value, type);
  }

  Object MakeOther(const lazyplug_value& value, const Type& type) const;
  Object MakeTensor(const lazyplug_value& value, const Type& type) const;
  Object MakeSequence(const lazyplug_value& value, const Type& type) const;
  Object MakeDict(const lazyplug_value& value, const Type& type) const;

  const DynamicFunction* origin;        // any function of the registry; null only if no handle can occur
  Ref like;                             // new tensors follow its library; may be invalid
  WrittenCopies* copies = nullptr;      // set for a callback's arguments, which may be borrowed
  std::string_view giver = "a plugin";  // for errors
  const DeviceCall* on_device = nullptr;
};

}  // namespace lazyplug::python
