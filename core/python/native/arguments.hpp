#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/function.hpp>
#include <lazyplug/signature.hpp>

#include "frameworks.hpp"
#include "place.hpp"
#include "scratch.hpp"

namespace lazyplug::python {

// Turns one call's Python objects into borrowed values. The declared type decides what an object that could
// be several things is taken for; the runtime checks the rest.
class ArgumentReader {
 public:
  // `origin` is as for ObjectMaker.
  ArgumentReader(Scratch& scratch, const DynamicFunction* origin) : scratch_(scratch), origin_(origin) {}

  // The caller keeps `object` alive.
  void Read(Ref object, const Type& type, const Place& place, lazyplug_value& value) {
    PyObject* raw = object.ptr();
    value = {};
    if (type.Allows(LAZYPLUG_OBJECT)) [[unlikely]] {
      ReadObject(object, value);
    } else if (PyFloat_CheckExact(raw) && type.Allows(LAZYPLUG_FLOAT)) {
      value.kind = LAZYPLUG_FLOAT;
      value.as.real = PyFloat_AsDouble(raw);
    } else if (PyLong_CheckExact(raw) && type.Allows(LAZYPLUG_INT)) {
      ReadInt(object, type, place, value);
    } else {
      ReadOther(object, type, place, value);
    }
  }

  // Invalid if there is none. The results follow its library.
  Ref first_tensor() const { return first_tensor_; }
  // A list of the PyTorch tensors passed as `mut`; invalid if there are none.
  Ref written() const { return written_; }

 private:
  static void ReadInt(Ref integer, const Type& type, const Place& place, lazyplug_value& value);
  static void ReadText(Ref text, const Place& place, lazyplug_value& value);
  static bool ReadNumber(Ref object, const Type& type, const Place& place, lazyplug_value& value);
  void ReadOther(Ref object, const Type& type, const Place& place, lazyplug_value& value);
  bool ReadBuiltin(Ref object, const Type& type, const Place& place, lazyplug_value& value);
  bool ReadByProtocol(Ref object, const Type& type, const Place& place, lazyplug_value& value);
  void ReadList(Ref sequence, const Type& item, const Place& place, lazyplug_value& value);

  // These are in composite_arguments.cpp.
  bool ReadComposite(Ref object, const Type& type, const Place& place, lazyplug_value& value);
  void ReadTuple(Ref sequence, const Type& type, const Place& place, lazyplug_value& value);
  void ReadMapping(Ref mapping, const Type& type, const Place& place, lazyplug_value& value);
  bool ReadAttributes(Ref object, const Record& record, const Place& place, lazyplug_value& value);
  void ReadObject(Ref object, lazyplug_value& value);
  void ReadPath(Ref path, const Place& place, lazyplug_value& value);
  bool ReadNumbers(Ref array, const TypeFacts& facts, const Place& place, lazyplug_value& value);

  Scratch& scratch_;
  const DynamicFunction* origin_;
  Ref first_tensor_;
  Object written_;
};

}  // namespace lazyplug::python
