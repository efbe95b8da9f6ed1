#include "device_call.hpp"

#include <algorithm>
#include <lazyplug/detail/convert.hpp>

#include "tensor_argument.hpp"
#include "with_gil.hpp"

namespace lazyplug::python {

Ref CallerFor(Ref tensor, Scratch& scratch) {
  if (!scratch.device_caller) {
    scratch.device_caller = scratch.Keep(Import("lazyplug._devices").call("caller_of", tensor));
    scratch.device_caller_is_torch = FactsOf(tensor).framework == Framework::kTorch;
  }
  return scratch.device_caller;
}

DeviceCall::DeviceCall(Scratch& scratch)
    : scratch_(scratch),
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      scope_(reinterpret_cast<void*>(IntegerOf(scratch.device_caller.attr("stream"))),
             [this](Device, DType dtype, std::span<const int64_t> shape) { return Allocate(dtype, shape); }) {
}

Tensor DeviceCall::Allocate(DType dtype, std::span<const int64_t> shape) {
  const WithGil held;
  try {
    const List extents;
    for (const int64_t extent : shape) extents.append(extent);
    Object array = scratch_.device_caller.call("empty", TupleOf(extents), dtype.name());
    const std::string role = "a new array", no_parameter;
    const TensorArgument* viewed =
        ViewTensor(array, FactsOf(array), /*writable=*/false, {role, no_parameter}, scratch_);
    if (viewed == nullptr) Raise(PyExc_TypeError, role + " has no __dlpack__");
    const lazyplug_tensor& view = viewed->tensor;
    const Ref object = array;
    Tensor made =
        Tensor::Share(std::shared_ptr<PyObject>(array.release(), &ReleaseFromAnyThread),
                      static_cast<char*>(view.data) + view.byte_offset, {view.dtype.code, view.dtype.bits},
                      {view.shape, view.shape + view.ndim}, {view.strides, view.strides + view.ndim})
            .On({view.device_type, view.device_id});
    // The last reference, unless the plugin keeps one. So the memory is free again when the call returns.
    made_.emplace_back(scratch_.Keep(Value::Adopt(detail::Convert<Tensor>::Own(made))).as.tensor, object);
    return made;
  } catch (const PythonError& error) {
    failure_ = error;
  }
  throw Exception({ErrorCode::kOutOfMemory, "the caller's library could not make an array"});
}

void DeviceCall::Finish(bool failed) const {
  scratch_.device_caller.call("finish");
  if (!failed || !failure_) return;
  failure_->restore();
  RaisePending();
}

Object DeviceCall::ResultOf(const lazyplug_tensor& tensor, std::string_view giver) const {
  const auto found = std::ranges::find(made_, &tensor, &std::pair<const lazyplug_tensor*, Ref>::first);
  if (found != made_.end()) return scratch_.device_caller.call("result", found->second);
  Raise(Error{ErrorCode::kBadResult, std::string(giver) +
                                         ": a result on a device must be an argument, or be made by "
                                         "NewDeviceTensor in this call; this is a fault in the plugin"});
}

}  // namespace lazyplug::python
