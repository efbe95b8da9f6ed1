#include "arguments.hpp"

#include "binding.hpp"
#include "handle_object.hpp"
#include "tensor_argument.hpp"

namespace lazyplug::python {
namespace {

bool AllowsNumber(const Type& type) { return type.Allows(LAZYPLUG_INT) || type.Allows(LAZYPLUG_FLOAT); }

// False if the object is not of that kind after all.
bool Converted(bool failed, const Place& place) {
  if (!failed) return true;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) RaiseFromPending(PyExc_ValueError, place.ToString());
  PyErr_Clear();
  return false;
}

// NumPy's float() parses text, and drops an imaginary part.
bool IsNumpyButNotReal(Ref object) {
  return FactsOf(object).framework == Framework::kNumpy &&
         FromText("cOSUmM").call("__contains__", object.attr("dtype").attr("kind")).truth();
}

}  // namespace

void ArgumentReader::ReadInt(Ref integer, const Type& type, const Place& place, lazyplug_value& value) {
  if (type.Allows(LAZYPLUG_INT)) {
    int overflow = 0;
    value.kind = LAZYPLUG_INT;
    value.as.integer = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
    if (overflow != 0) Raise(PyExc_ValueError, place.ToString() + " does not fit in a signed 64-bit integer");
    return;
  }
  value.kind = LAZYPLUG_FLOAT;
  value.as.real = PyLong_AsDouble(integer.ptr());
  if (value.as.real == -1 && PyErr_Occurred() != nullptr)
    RaiseFromPending(PyExc_ValueError, place.ToString());
}

void ArgumentReader::ReadText(Ref text, const Place& place, lazyplug_value& value) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) RaiseFromPending(PyExc_ValueError, place.ToString());
  value = {LAZYPLUG_STR, 0, {.bytes = bytes}, static_cast<size_t>(size), nullptr};
}

bool ArgumentReader::ReadNumber(Ref object, const Type& type, const Place& place, lazyplug_value& value) {
  if (PyIndex_Check(object.ptr()) != 0) {
    const Object integer = Object::Steal(PyNumber_Index(object.ptr()));
    if (Converted(!integer, place)) return ReadInt(integer, type, place, value), true;
  }
  if (!type.Allows(LAZYPLUG_FLOAT) || IsNumpyButNotReal(object)) return false;
  value.kind = LAZYPLUG_FLOAT;
  value.as.real = PyFloat_AsDouble(object.ptr());
  return Converted(value.as.real == -1 && PyErr_Occurred() != nullptr, place);
}

void ArgumentReader::ReadList(Ref sequence, const Type& item, const Place& place, lazyplug_value& value) {
  // A snapshot, because another thread may change a list during the call.
  const Ref tuple = scratch_.Keep(TupleOf(sequence));
  value.kind = LAZYPLUG_LIST;
  value.size = SizeOf(tuple);
  auto* items = scratch_.New<lazyplug_value>(value.size);
  value.as.items = items;
  if (item.Allows(LAZYPLUG_TENSOR) && ViewTorchTensors(tuple, place, scratch_, items)) {
    if (!first_tensor_) first_tensor_ = ItemOf(tuple, 0);
    if (!item.writable) return;
    if (!written_) written_ = List();
    Checked(PyList_SetSlice(written_.ptr(), 0, 0, tuple.ptr()));
    return;
  }
  for (size_t i = 0; i < value.size; ++i) {
    Read(ItemOf(tuple, i), item, place.Item(i), items[i]);
  }
}

bool ArgumentReader::ReadBuiltin(Ref object, const Type& type, const Place& place, lazyplug_value& value) {
  PyObject* raw = object.ptr();
  if (raw == Py_None) return type.Allows(LAZYPLUG_NONE);
  if (PyBool_Check(raw) && type.Allows(LAZYPLUG_BOOL)) {
    value.kind = LAZYPLUG_BOOL;
    value.as.integer = raw == Py_True ? 1 : 0;
  } else if (PyLong_Check(raw) && AllowsNumber(type)) {
    ReadInt(object, type, place, value);
  } else if (PyUnicode_Check(raw) && type.Allows(LAZYPLUG_STR)) {
    ReadText(object, place, value);
  } else if ((PyList_Check(raw) || PyTuple_Check(raw)) && type.Allows(LAZYPLUG_LIST)) {
    ReadList(object, type.items.front(), place, value);
  } else if (type.Allows(LAZYPLUG_HANDLE) && Class<HeldHandle>::If(object) != nullptr) {
    value = Class<HeldHandle>::Of(object).raw();
  } else {
    return false;
  }
  return true;
}

bool ArgumentReader::ReadByProtocol(Ref object, const Type& type, const Place& place, lazyplug_value& value) {
  PyObject* raw = object.ptr();
  if (raw == Py_None || PyUnicode_Check(raw)) return false;
  const TypeFacts facts = FactsOf(object);
  if (facts.masked) {
    Raise(PyExc_TypeError, place.ToString() + " is a masked array, and plugins see no mask; pass x.filled()");
  }
  if (facts.numpy_bool && type.Allows(LAZYPLUG_BOOL)) {
    return ReadBuiltin(ToObject(object.truth()), type, place, value);
  }
  if (facts.numpy_scalar && AllowsNumber(type) && ReadNumber(object, type, place, value)) return true;

  const bool is_bytes = PyBytes_Check(raw) || PyByteArray_Check(raw);
  if (type.Allows(LAZYPLUG_TENSOR) && !(is_bytes && type.Allows(LAZYPLUG_BYTES))) {
    if (const TensorArgument* argument = ViewTensor(object, facts, type.writable, place, scratch_)) {
      if (!first_tensor_) first_tensor_ = object;
      if (type.writable && facts.framework == Framework::kTorch) {
        if (!written_) written_ = List();
        Checked(PyList_Append(written_.ptr(), raw));
      }
      value.kind = LAZYPLUG_TENSOR;
      value.as.tensor = &argument->tensor;
      return true;
    }
  }
  if (type.Allows(LAZYPLUG_BYTES) && GetBufferOf(raw) != nullptr) {
    if (facts.framework == Framework::kNumpy && object.attr("dtype").attr("hasobject").truth()) return false;
    const Py_buffer* buffer = scratch_.Buffer(object, PyBUF_SIMPLE);
    if (buffer == nullptr) RaiseFromPending(PyExc_ValueError, place.ToString() + " cannot be read as bytes");
    value.kind = LAZYPLUG_BYTES;
    value.as.bytes = static_cast<const char*>(buffer->buf);
    value.size = static_cast<size_t>(buffer->len);
    return true;
  }
  // Bytes are numbers only to a list of integers: for floats, they more likely hold some encoding of them.
  if (type.Allows(LAZYPLUG_LIST) &&
      (is_bytes ? type.items[0].Allows(LAZYPLUG_INT) : AllowsNumber(type.items[0])) &&
      !type.items[0].Allows(LAZYPLUG_TENSOR) && ReadNumbers(object, facts, place, value)) {
    return true;
  }
  // An array is a sequence too, but one that is passed for any other list is far more often a forgotten [].
  if (type.Allows(LAZYPLUG_LIST) && facts.framework == Framework::kNone && !is_bytes &&
      PySequence_Check(raw) != 0 && PyObject_HasAttrString(raw, "keys") == 0) {
    return ReadList(object, type.items.front(), place, value), true;
  }
  return AllowsNumber(type) && ReadNumber(object, type, place, value);
}

void ArgumentReader::ReadOther(Ref object, const Type& type, const Place& place, lazyplug_value& value) {
  if (ReadBuiltin(object, type, place, value) || ReadByProtocol(object, type, place, value) ||
      ReadComposite(object, type, place, value))
    return;
  std::string message = place.ToString() + " must be " + type.ToString() + ", not " +
                        (object.is_none() ? "None" : TypeName(object));
  if (type.Allows(LAZYPLUG_TENSOR)) message += " (a tensor is anything with the buffer protocol or DLPack)";
  if (type.record) message += " (a record is a dict, or an object with its fields as attributes)";
  Raise(PyExc_TypeError, message);
}

}  // namespace lazyplug::python
