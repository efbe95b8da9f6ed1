#include "kept_values.hpp"

#include <lazyplug/detail/packed.hpp>

#include "binding.hpp"
#include "log_queue.hpp"
#include "tensor_argument.hpp"
#include "tensor_object.hpp"

namespace lazyplug::python {
namespace {

struct Holder {
  std::unique_ptr<PyObject, void (*)(PyObject*)> object;
  Ref argument{};
};
using OwnedHolder = detail::Owned<Holder>;

Value SharedTensor(const lazyplug_value& value, const Place& place, bool argument) {
  const Ref source = reinterpret_cast<const TensorArgument*>(value.as.tensor)->source;
  // A plugin that returns its argument returns the caller's own.
  if (const OwnedTensor* ours = Class<OwnedTensor>::If(source);
      ours != nullptr && !argument && SourceOfArgument(ours->owner()))
    return Value::Adopt(lazyplug_retain(ours->owner()));
  auto scratch = std::make_unique<Scratch>();
  const TensorArgument* view =
      ViewTensor(scratch->Keep(Object(source)), FactsOf(source), /*writable=*/false, place, *scratch);
  if (view == nullptr) Raise(PyExc_TypeError, place.ToString() + " has stopped being a tensor");
  // It may be a copy, to which the plugin must not write.
  if (argument && view->tensor.data != value.as.tensor->data) return Value::Adopt(value);
  Value shared = HeldBy(Encapsulate(std::move(scratch)), {LAZYPLUG_TENSOR, 0, {.tensor = &view->tensor}});
  if (argument) static_cast<OwnedHolder*>(shared.raw().owner)->payload.argument = source;
  return shared;
}

}  // namespace

Value HeldBy(Ref holder, lazyplug_value value) {
  value.owner = new OwnedHolder(Holder{{Object(holder).release(), &ReleaseFromAnyThread}});
  return Value::Adopt(value);
}

Ref SourceOfArgument(const lazyplug_value& tensor) {
  const bool ours = tensor.owner != nullptr && tensor.owner->release == &OwnedHolder::Release;
  return ours ? static_cast<OwnedHolder*>(tensor.owner)->payload.argument : Ref();
}

Value Detached(const lazyplug_value& value, const Place& place, Tensors tensors) {
  switch (value.kind) {
    case LAZYPLUG_STR:
    case LAZYPLUG_BYTES:
    case LAZYPLUG_FILE_PATH:
      return Value::Adopt(
          detail::NewBytes(value.kind, std::string(value.as.bytes, value.as.bytes + value.size)));
    case LAZYPLUG_PACKED:
      return detail::CopyOfNumbers(value);
    case LAZYPLUG_TENSOR: {
      if (tensors == Tensors::kSharedArguments) return SharedTensor(value, place, /*argument=*/true);
      if (!IsPlainMemory(*value.as.tensor))
        Raise(PyExc_ValueError, place.ToString() + " is no plain tensor on the CPU");
      if (tensors == Tensors::kShared) return SharedTensor(value, place, /*argument=*/false);
      const auto copy = std::make_shared<OwnedTensor>(CopyOf(OwnedTensor(value)));
      const Tensor shared =
          Tensor::Share(copy, copy->first(), copy->dtype(), {copy->shape().begin(), copy->shape().end()});
      return Value::Adopt(detail::Convert<Tensor>::Own(shared));
    }
    case LAZYPLUG_LIST:
    case LAZYPLUG_TUPLE:
    case LAZYPLUG_DICT: {
      lazyplug_value* items = nullptr;
      Value copy = Value::Adopt(detail::NewList(value.kind, value.size, items));
      for (size_t i = 0; i < value.size; ++i)
        items[i] = Detached(value.as.items[i], place, tensors).Release();
      return copy;
    }
    default:
      return Value::Adopt(lazyplug_retain(value));
  }
}

}  // namespace lazyplug::python
