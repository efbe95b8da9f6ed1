#pragma once

#include <string>

namespace lazyplug::python {

// Where a value stands among a call's arguments. It becomes text only for an error.
struct Place {
  const std::string& function;
  const std::string& parameter;
  const Place* list = nullptr;
  size_t index = 0;

  // "kernel.foreach_add: argument 'tensors'[3]"
  std::string ToString() const {
    if (list != nullptr) return list->ToString() + "[" + std::to_string(index) + "]";
    return function + ": argument '" + parameter + "'";
  }
};

}  // namespace lazyplug::python
