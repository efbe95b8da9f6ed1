// ArgumentReader's part for tuples, dicts, records, paths, callables and arrays of numbers.
#include <algorithm>
#include <lazyplug/detail/packed.hpp>

#include "arguments.hpp"
#include "binding.hpp"
#include "callback_object.hpp"
#include "kept_values.hpp"
#include "tensor_argument.hpp"

namespace lazyplug::python {
namespace {

bool IsMapping(Ref object) {
  return PyDict_Check(object.ptr()) || Checked(PyObject_IsInstance(object.ptr(), kept->mapping.ptr())) != 0;
}

bool IsPathLike(Ref object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr()) ||
         object.type().attr_if_any("__fspath__");
}

// A key that is no field is far more often misspelt than meant for a later version.
const Type& TypeOfField(const Record& record, Ref key, std::string_view name, const Place& place) {
  const auto field = std::ranges::find(record.fields, name, &Parameter::name);
  if (field != record.fields.end()) return field->type;
  List names;
  for (const Parameter& each : record.fields) names.append(FromText(each.name));
  const Object hint = kept->spelling_hint(key, names);
  PyErr_Format(PyExc_TypeError, "%s has the key %R, which is no field of %s%U", place.ToString().c_str(),
               key.ptr(), record.name.c_str(), hint.ptr());
  RaisePending();
}

}  // namespace

void ArgumentReader::ReadTuple(Ref sequence, const Type& type, const Place& place, lazyplug_value& value) {
  const Ref tuple = scratch_.Keep(TupleOf(sequence));
  const size_t size = SizeOf(tuple);
  if (size != type.items.size())
    Raise(PyExc_TypeError,
          place.ToString() + " must be " + type.ToString() + ", not a tuple of " + std::to_string(size));
  auto* items = scratch_.New<lazyplug_value>(size);
  value = {LAZYPLUG_TUPLE, 0, {.items = items}, size, nullptr};
  for (size_t i = 0; i < size; ++i) Read(ItemOf(tuple, i), type.items[i], place.Item(i), items[i]);
}

void ArgumentReader::ReadMapping(Ref mapping, const Type& type, const Place& place, lazyplug_value& value) {
  // A snapshot, because another thread may change a dict during the call.
  PyObject* dict = scratch_.Keep(Dict()).ptr();
  Checked(PyDict_Update(dict, mapping.ptr()));
  const auto size = 2 * static_cast<size_t>(PyDict_Size(dict));
  auto* items = scratch_.New<lazyplug_value>(size);
  value = {LAZYPLUG_DICT, 0, {.items = items}, size, nullptr};
  PyObject *key = nullptr, *item = nullptr;
  for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, &item) != 0;) {
    if (!PyUnicode_Check(key))
      Raise(PyExc_TypeError, place.ToString() + " must have str keys, not " + TypeName(key));
    lazyplug_value& name = *items++;
    ReadText(key, place, name);
    const Type& of =
        type.record ? TypeOfField(*type.record, key, {name.as.bytes, name.size}, place) : *type.values;
    Read(item, of, place.Entry(name), *items++);
  }
}

bool ArgumentReader::ReadAttributes(Ref object, const Record& record, const Place& place,
                                    lazyplug_value& value) {
  auto* items = scratch_.New<lazyplug_value>(2 * record.fields.size());
  size_t size = 0;
  for (const Parameter& field : record.fields) {
    Object attribute = object.attr_if_any(field.name);
    if (!attribute) continue;
    items[size] = {LAZYPLUG_STR, 0, {.bytes = field.name.data()}, field.name.size(), nullptr};
    Read(scratch_.Keep(std::move(attribute)), field.type, place.Entry(items[size]), items[size + 1]);
    size += 2;
  }
  value = {LAZYPLUG_DICT, 0, {.items = items}, size, nullptr};
  return size > 0 || record.fields.empty();
}

void ArgumentReader::ReadObject(Ref object, lazyplug_value& value) {
  if (!object.is_none())
    value = scratch_.Keep(HeldBy(object, {LAZYPLUG_OBJECT, 0, {.object = object.ptr()}}));
}

void ArgumentReader::ReadPath(Ref path, const Place& place, lazyplug_value& value) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0)
    RaiseFromPending(PyExc_ValueError, place.ToString());
  const std::string_view bytes = BytesOf(scratch_.Keep(Object::Steal(encoded)));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
  value = {LAZYPLUG_FILE_PATH, 0, {.bytes = bytes.data()}, bytes.size(), nullptr};
}

bool ArgumentReader::ReadNumbers(Ref array, const TypeFacts& facts, const Place& place,
                                 lazyplug_value& value) {
  const TensorArgument* viewed = nullptr;
  try {
    viewed = ViewTensor(array, facts, /*writable=*/false, place, scratch_);
  } catch (const PythonError& refusal) {
    // Such as a ctypes array in another byte order, which is still a sequence.
    if (facts.framework != Framework::kNone || !refusal.matches(PyExc_TypeError)) throw;
  }
  if (viewed == nullptr) return false;
  const lazyplug_tensor& tensor = viewed->tensor;
  const uint32_t elements = LAZYPLUG_ELEMENTS(tensor.dtype.code, tensor.dtype.bits);
  if (tensor.ndim != 1 || !IsPlainMemory(tensor) || !detail::VisitElements(elements, [](auto) {}))
    return false;
  OwnedTensor numbers({LAZYPLUG_TENSOR, 0, {.tensor = &tensor}, 0, nullptr});
  if (tensor.shape[0] > 1 && tensor.strides[0] != 1) {
    numbers = CopyOf(numbers);
    scratch_.Keep(Class<OwnedTensor>::New(numbers));
  }
  value = {
      LAZYPLUG_PACKED, elements, {.bytes = numbers.first()}, static_cast<size_t>(tensor.shape[0]), nullptr};
  return true;
}

bool ArgumentReader::ReadComposite(Ref object, const Type& type, const Place& place, lazyplug_value& value) {
  PyObject* raw = object.ptr();
  if (type.Allows(LAZYPLUG_TUPLE) && (PyTuple_Check(raw) || PyList_Check(raw))) {
    ReadTuple(object, type, place, value);
  } else if (type.Allows(LAZYPLUG_FILE_PATH) && IsPathLike(object)) {
    ReadPath(object, place, value);
  } else if (type.Allows(LAZYPLUG_DICT) && IsMapping(object)) {
    ReadMapping(object, type, place, value);
  } else if (type.callable && PyCallable_Check(raw) != 0) {
    value = scratch_.Keep(ToCallable(object, type.callable, place, origin_));
  } else {
    // A str has attributes such as `format` and `title`.
    return type.record && raw != Py_None && !PyUnicode_Check(raw) &&
           ReadAttributes(object, *type.record, place, value);
  }
  return true;
}

}  // namespace lazyplug::python
