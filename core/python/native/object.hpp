// Python objects in C++. Unless a comment says otherwise, a function here and in the other headers needs the
// GIL, and reports failure by throwing PythonError.
#pragma once

#include <concepts>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "stable_abi.hpp"

namespace lazyplug::python {

class Object;

// A borrowed reference, or none: it is then invalid, and false.
class Ref {
 public:
  constexpr Ref(PyObject* object = nullptr) : object_(object) {}

  PyObject* ptr() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool is(Ref other) const { return object_ == other.object_; }
  bool is_none() const { return object_ == Py_None; }
  Ref type() const { return reinterpret_cast<PyObject*>(Py_TYPE(object_)); }

  // A name is a C string or a str. Arguments are whatever ToObject takes.
  template <class Name>
  Object attr(const Name& name) const;
  // Invalid if there is none of that name. Any other failure of a property is the caller's to see.
  template <class Name>
  Object attr_if_any(const Name& name) const;
  template <class T>
  void set_attr(const char* name, const T& value) const;
  template <class... Args>
  Object operator()(const Args&... args) const;
  template <class Name, class... Args>
  Object call(const Name& method, const Args&... args) const;

  bool truth() const;
  template <class T>
  bool equals(const T& other) const;

 protected:
  PyObject* object_;
};

// An owned reference, or none.
class Object : public Ref {
 public:
  Object() = default;
  Object(Ref borrowed) : Ref(Py_XNewRef(borrowed.ptr())) {}
  Object(const Object& other) : Object(Ref(other.object_)) {}
  Object(Object&& other) noexcept : Ref(other.release()) {}
  Object& operator=(Object other) noexcept { return std::swap(object_, other.object_), *this; }
  ~Object() { Py_XDECREF(object_); }

  static Object Steal(PyObject* owned) {
    Object object;
    object.object_ = owned;
    return object;
  }
  PyObject* release() { return std::exchange(object_, nullptr); }
};

// Takes over the pending exception.
class PythonError : public std::exception {
 public:
  PythonError();

  Ref value() const { return value_; }
  bool matches(PyObject* type) const { return PyErr_GivenExceptionMatches(value_.ptr(), type) != 0; }
  // Makes it pending again.
  void restore() const;

 private:
  Object value_;
};

[[noreturn, gnu::cold]] void RaisePending();
[[noreturn, gnu::cold]] void Raise(PyObject* type, std::string_view message);

// Takes over the new reference that a C API function returned.
inline Object Checked(PyObject* object) {
  if (object == nullptr) RaisePending();
  return Object::Steal(object);
}

inline int Checked(int status) {
  if (status < 0) RaisePending();
  return status;
}

inline Object None() { return Ref(Py_None); }

// Neither fails on bytes that are not UTF-8.
Object FromText(std::string_view text);
Object FromPath(std::string_view path);
// The same for a file that the registry names. That writes / on Windows too, and Python does not.
Object FromFile(std::string file);
// The UTF-8 of a str, which lasts as long as that.
std::string_view TextOf(Ref text);
std::string_view BytesOf(Ref bytes);
int64_t IntegerOf(Ref integer);

template <class T>
auto ToObject(const T& value) {
  if constexpr (std::derived_from<T, Ref>) {
    return Ref(value);
  } else if constexpr (std::same_as<T, bool>) {
    return Ref(value ? Py_True : Py_False);
  } else if constexpr (std::integral<T>) {
    return Checked(PyLong_FromLongLong(static_cast<long long>(value)));
  } else if constexpr (std::floating_point<T>) {
    return Checked(PyFloat_FromDouble(value));
  } else {
    return FromText(value);
  }
}

template <class... Items>
Object Tuple(const Items&... items) {
  return Checked(PyTuple_Pack(sizeof...(items), ToObject(items).ptr()...));
}

// Of any iterable. It is a snapshot, which another thread cannot change.
inline Object TupleOf(Ref items) { return Checked(PySequence_Tuple(items.ptr())); }
inline size_t SizeOf(Ref tuple) { return static_cast<size_t>(Py_SIZE(tuple.ptr())); }
inline Ref ItemOf(Ref tuple, size_t index) {
  PyObject* item = PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(index));
  if (item == nullptr) RaisePending();
  return item;
}

template <class Visit>
void ForEach(Ref items, const Visit& visit) {
  const Object tuple = TupleOf(items);
  for (size_t i = 0; i < SizeOf(tuple); ++i) visit(ItemOf(tuple, i));
}

struct List : Object {
  List() : Object(Checked(PyList_New(0))) {}
  template <class T>
  void append(const T& item) const {
    Checked(PyList_Append(ptr(), ToObject(item).ptr()));
  }
};

struct Dict : Object {
  Dict() : Object(Checked(PyDict_New())) {}
  template <class Key, class T>
  const Dict& set(const Key& key, const T& item) const {
    Checked(PyDict_SetItem(ptr(), ToObject(key).ptr(), ToObject(item).ptr()));
    return *this;
  }
};

// Invalid if the dict lacks the key.
Object LookUp(Ref dict, Ref key);

inline Object Call(Ref callable, Ref args, Ref keywords) {
  return Checked(PyObject_Call(callable.ptr(), args.ptr(), keywords.ptr()));
}

inline Object Import(const char* module) { return Checked(PyImport_ImportModule(module)); }
inline Object Str(Ref object) { return Checked(PyObject_Str(object.ptr())); }

// As CPython's own messages have it: "int", "numpy.ndarray", and a class's bare name.
std::string TypeName(Ref object);

template <class Name>
Object Ref::attr(const Name& name) const {
  return Checked(PyObject_GetAttr(object_, ToObject(name).ptr()));
}

template <class Name>
Object Ref::attr_if_any(const Name& name) const {
  PyObject* found = PyObject_GetAttr(object_, ToObject(name).ptr());
  if (found != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0) return Checked(found);
  PyErr_Clear();
  return {};
}

template <class T>
void Ref::set_attr(const char* name, const T& value) const {
  Checked(PyObject_SetAttrString(object_, name, ToObject(value).ptr()));
}

template <class... Args>
Object Ref::operator()(const Args&... args) const {
  return Checked(PyObject_CallFunctionObjArgs(object_, ToObject(args).ptr()..., nullptr));
}

template <class Name, class... Args>
Object Ref::call(const Name& method, const Args&... args) const {
  return Checked(
      PyObject_CallMethodObjArgs(object_, ToObject(method).ptr(), ToObject(args).ptr()..., nullptr));
}

inline bool Ref::truth() const { return Checked(PyObject_IsTrue(object_)) != 0; }

template <class T>
bool Ref::equals(const T& other) const {
  return Checked(PyObject_RichCompareBool(object_, ToObject(other).ptr(), Py_EQ)) != 0;
}

}  // namespace lazyplug::python
