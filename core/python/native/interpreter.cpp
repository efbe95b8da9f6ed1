#include "interpreter.hpp"

#include <algorithm>
#include <lazyplug/registry.hpp>
#include <variant>

namespace lazyplug::python {
namespace {

constexpr int kMaxSettingDepth = 32;
constexpr std::string_view kInterrupted = "was interrupted";

thread_local PyObject* held_interruption = nullptr;

Ref ExceptionTypeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kWrongType:
      return PyExc_TypeError;
    case ErrorCode::kInvalidArgument:
    case ErrorCode::kBadOption:
      return PyExc_ValueError;
    case ErrorCode::kOutOfMemory:
      return PyExc_MemoryError;
    default:
      return kept->plugin_error;
  }
}

std::string SettingText(Ref text, const std::string& place) try {
  return std::string(TextOf(text));
} catch (const PythonError&) {
  Raise(PyExc_ValueError, place + " cannot be encoded as UTF-8");
}

Literal ToNestedLiteral(Ref object, const std::string& place, int depth) {
  if (depth > kMaxSettingDepth) {
    Raise(PyExc_ValueError, place + " is nested more than " + std::to_string(kMaxSettingDepth) + " deep");
  }
  PyObject* raw = object.ptr();
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyFloat_Check(raw)) return PyFloat_AsDouble(raw);
  if (PyLong_Check(raw)) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (overflow != 0) Raise(PyExc_ValueError, place + " does not fit in 64 bits");
    return number;
  }
  if (PyUnicode_Check(raw)) return SettingText(object, place);
  if (PyList_Check(raw) || PyTuple_Check(raw)) {
    Literal::List list;
    ForEach(object, [&](Ref item) { list.push_back(ToNestedLiteral(item, place, depth + 1)); });
    return list;
  }
  if (PyDict_Check(raw)) {
    Literal::Table table;
    ForEach(Checked(PyDict_Items(raw)), [&](Ref pair) {
      if (!PyUnicode_Check(ItemOf(pair, 0).ptr()))
        Raise(PyExc_TypeError, "the keys in " + place + " must be str");
      table.emplace_back(SettingText(ItemOf(pair, 0), place),
                         ToNestedLiteral(ItemOf(pair, 1), place, depth + 1));
    });
    std::ranges::sort(table, {}, &Literal::Table::value_type::first);
    return table;
  }
  Raise(PyExc_TypeError, place + " must be bool, int, float, str, list or dict, not " + TypeName(object));
}

}  // namespace

Object ExceptionOf(const Error& error) {
  Object exception = ExceptionTypeOf(error.code)(FromText(error.message));
  exception.set_attr("code", ErrorCodeName(error.code));
  exception.set_attr("plugin", FromPath(error.plugin));
  exception.set_attr("file", FromFile(error.file));
  exception.set_attr("cause", FromText(error.cause));
  exception.set_attr("remedy", FromText(error.remedy));
  exception.set_attr("chain", TupleOf(FromNames(error.chain)));
  const Object import = LookUp(kept->failed_imports, FromPath(error.plugin));
  if (import && ItemOf(import, 0).equals(error.cause)) exception.set_attr("__cause__", ItemOf(import, 1));
  return exception;
}

std::string HoldInterruption(const PythonError& interruption) {
  Py_XDECREF(std::exchange(held_interruption, Object(interruption.value()).release()));
  return "it " + std::string(kInterrupted);
}

void RaiseIfInterrupted() {
  if (held_interruption != nullptr) Raise(Error{.cause = std::string(kInterrupted)});
}

void Raise(const Error& error) {
  const bool interrupted = held_interruption != nullptr && error.cause.ends_with(kInterrupted);
  const Object exception =
      interrupted ? Object::Steal(std::exchange(held_interruption, nullptr)) : ExceptionOf(error);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  RaisePending();
}

void RaiseFromPending(PyObject* type, const std::string& message) {
  const PythonError cause;
  if (!cause.matches(PyExc_Exception) || cause.matches(PyExc_MemoryError)) {
    cause.restore();
    RaisePending();
  }
  // PyTorch can append its C++ stack.
  const Object lines = Str(cause.value()).call("partition", "\n");
  const Object exception = Ref(type)(FromText(message + ": ").call("__add__", ItemOf(lines, 0)));
  PyException_SetCause(exception.ptr(), Object(cause.value()).release());
  PyErr_SetObject(type, exception.ptr());
  RaisePending();
}

Object LoadedModule(Ref name) {
  Object module = LookUp(PyImport_GetModuleDict(), name);
  return module.is_none() ? Object() : std::move(module);
}

List FromNames(const std::vector<std::string>& names) {
  List list;
  for (const std::string& name : names) list.append(FromPath(name));
  return list;
}

Object FromLiteral(const Literal& literal) {
  if (const auto* flag = literal.get_if<bool>()) return ToObject(*flag);
  if (const auto* integer = literal.get_if<int64_t>()) return ToObject(*integer);
  if (const auto* real = literal.get_if<double>()) return ToObject(*real);
  if (const auto* text = literal.get_if<std::string>()) return FromText(*text);
  if (const auto* items = literal.get_if<Literal::List>()) {
    List list;
    for (const Literal& item : *items) list.append(FromLiteral(item));
    return list;
  }
  if (const auto* table = literal.get_if<Literal::Table>()) {
    Dict dict;
    for (const auto& [key, item] : *table) dict.set(key, FromLiteral(item));
    return dict;
  }
  return None();
}

Literal ToLiteral(Ref object, const std::string& place) { return ToNestedLiteral(object, place, 0); }

}  // namespace lazyplug::python
