// A call whose tensors are on a device. What differs between array libraries is in lazyplug/_devices.py.
#pragma once

#include <lazyplug/device.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "scratch.hpp"

namespace lazyplug::python {

// The call's lazyplug._devices.Caller. The first tensor on a device decides which it is.
Ref CallerFor(Ref tensor, Scratch& scratch);

// Gives the plugin that caller's stream and allocator, while it lives.
class DeviceCall {
 public:
  explicit DeviceCall(Scratch& scratch);

  // Once the plugin has returned. If it failed after the allocator raised an exception, this raises that
  // again.
  void Finish(bool failed) const;
  // The caller's own array, for a tensor from its allocator.
  Object ResultOf(const lazyplug_tensor& tensor, std::string_view giver) const;

 private:
  // It takes the GIL.
  Tensor Allocate(DType dtype, std::span<const int64_t> shape);

  Scratch& scratch_;
  std::vector<std::pair<const lazyplug_tensor*, Ref>> made_;
  std::optional<PythonError> failure_;
  DeviceScope scope_;
};

}  // namespace lazyplug::python
