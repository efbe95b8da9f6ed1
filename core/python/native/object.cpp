#include "object.hpp"

#include <algorithm>
#include <filesystem>

namespace lazyplug::python {

PythonError::PythonError() {
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  value_ = Object::Steal(value);
}

void PythonError::restore() const {
  PyErr_Restore(Object(value_.type()).release(), Object(value_).release(),
                PyException_GetTraceback(value_.ptr()));
}

void RaisePending() {
  if (PyErr_Occurred() == nullptr) PyErr_SetString(PyExc_SystemError, "a call failed and set no exception");
  throw PythonError();
}

void Raise(PyObject* type, std::string_view message) {
  PyErr_SetObject(type, FromText(message).ptr());
  RaisePending();
}

Object FromText(std::string_view text) {
  return Checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace"));
}

Object FromPath(std::string_view path) {
  if (PyObject* text = PyUnicode_DecodeFSDefaultAndSize(path.data(), static_cast<Py_ssize_t>(path.size())))
    return Object::Steal(text);
  PyErr_Clear();  // on Windows, bytes that are not UTF-8 name no file
  return FromText(path);
}

Object FromFile(std::string file) {
  std::ranges::replace(file, '/', static_cast<char>(std::filesystem::path::preferred_separator));
  return FromPath(file);
}

std::string_view TextOf(Ref text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) RaisePending();
  return {bytes, static_cast<size_t>(size)};
}

std::string_view BytesOf(Ref bytes) {
  char* first = nullptr;
  Py_ssize_t size = 0;
  Checked(PyBytes_AsStringAndSize(bytes.ptr(), &first, &size));
  return {first, static_cast<size_t>(size)};
}

int64_t IntegerOf(Ref integer) {
  const int64_t number = PyLong_AsLongLong(integer.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) RaisePending();
  return number;
}

Object LookUp(Ref dict, Ref key) {
#ifdef Py_GIL_DISABLED
  PyObject* item = nullptr;
  Checked(PyDict_GetItemRef(dict.ptr(), key.ptr(), &item));
  return Object::Steal(item);
#else
  return Ref(PyDict_GetItem(dict.ptr(), key.ptr()));
#endif
}

std::string TypeName(Ref object) {
  std::string name(TextOf(object.type().attr("__name__")));
  if (PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_IMMUTABLETYPE) == 0) return name;
  const Object module = object.type().attr_if_any("__module__");
  return !module || module.equals("builtins") ? name : std::string(TextOf(Str(module))) + "." + name;
}

}  // namespace lazyplug::python
