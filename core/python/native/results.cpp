#include "results.hpp"

#include <lazyplug/detail/packed.hpp>

#include "binding.hpp"
#include "callback_object.hpp"
#include "device_call.hpp"
#include "handle_object.hpp"
#include "kept_values.hpp"
#include "tensor_argument.hpp"

namespace lazyplug::python {
namespace {

lazyplug_value ItemOfList(const lazyplug_value& list, size_t index, std::string_view giver) try {
  return detail::ItemAt(list, index);
} catch (const Exception& too_large) {
  Error error = too_large.error();
  error.message = "a list from " + std::string(giver) + ": " + error.message;
  Raise(error);
}

// The error stays a UnicodeDecodeError, whose reason gains the place.
Object Decode(const lazyplug_value& text, std::string_view role, std::string_view giver) try {
  return Checked(PyUnicode_DecodeUTF8(text.as.bytes, static_cast<Py_ssize_t>(text.size), nullptr));
} catch (const PythonError& error) {
  if (error.matches(PyExc_UnicodeDecodeError)) {
    const std::string place = ", in " + std::string(role) + " from " + std::string(giver) +
                              "; what is not UTF-8 must cross as bytes or as a path";
    error.value().set_attr("reason", error.value().attr("reason").call("__add__", place));
  }
  throw;
}

}  // namespace

Object ObjectMaker::MakeOther(const lazyplug_value& value, const Type& type) const {
  const auto size = static_cast<Py_ssize_t>(value.size);
  switch (value.kind) {
    case LAZYPLUG_BOOL:
      return ToObject(value.as.integer != 0);
    case LAZYPLUG_STR:
      return Decode(value, "a str", giver);
    case LAZYPLUG_BYTES:
      return Checked(PyBytes_FromStringAndSize(value.as.bytes, size));
    case LAZYPLUG_FILE_PATH:
      return Checked(PyUnicode_DecodeFSDefaultAndSize(value.as.bytes, size));
    case LAZYPLUG_TENSOR:
      return MakeTensor(value, type);
    case LAZYPLUG_HANDLE:
      return Class<HeldHandle>::New(value, *origin);
    case LAZYPLUG_OBJECT:
      return Ref(static_cast<PyObject*>(value.as.object));
    case LAZYPLUG_CALLABLE:
      return Class<HeldCallback>::New(value, type.callable, origin);
    case LAZYPLUG_LIST:
    case LAZYPLUG_PACKED:
    case LAZYPLUG_TUPLE:
      return MakeSequence(value, type);
    case LAZYPLUG_DICT:
      return MakeDict(value, type);
    default:
      return None();
  }
}

Object ObjectMaker::MakeTensor(const lazyplug_value& value, const Type& type) const {
  if (copies == nullptr) {
    // The runtime lets only an argument through with no owner.
    if (value.owner == nullptr) return Ref(reinterpret_cast<const TensorArgument*>(value.as.tensor)->source);
    if (const Ref argument = SourceOfArgument(value)) return argument;
    if (value.as.tensor->device_type == LAZYPLUG_DEVICE_CPU) return FromTensor(value, like);
    if (on_device == nullptr)
      Raise(PyExc_TypeError, "a tensor on a device needs a __dlpack_device__ that says so");
    return on_device->ResultOf(*value.as.tensor, giver);
  }
  // Python may keep what it is given, and nothing could take borrowed memory away from it again.
  OwnedTensor tensor(value);
  if (value.owner == nullptr || (value.as.tensor->flags & LAZYPLUG_TENSOR_BORROWED) != 0) {
    const OwnedTensor original = std::exchange(tensor, CopyOf(tensor));
    if (type.writable) copies->emplace_back(tensor, original);
  }
  return Class<OwnedTensor>::New(type.writable ? tensor : tensor.ReadOnly());
}

Object ObjectMaker::MakeSequence(const lazyplug_value& value, const Type& type) const {
  const bool tuple = value.kind == LAZYPLUG_TUPLE;
  List items;
  for (size_t i = 0; i < value.size; ++i)
    items.append(Make(ItemOfList(value, i, giver), type.items[tuple ? i : 0]));
  if (tuple) return TupleOf(items);
  return items;
}

Object ObjectMaker::MakeDict(const lazyplug_value& value, const Type& type) const {
  Dict dict;
  for (size_t i = 0; i < value.size; i += 2) {
    const Object key = Decode(value.as.items[i], "a dict's key", giver);
    dict.set(key, Make(value.as.items[i + 1], type.record ? type.record->fields[i / 2].type : *type.values));
  }
  if (type.record) return Call(kept->record_type, Tuple(), dict);
  return dict;
}

}  // namespace lazyplug::python
