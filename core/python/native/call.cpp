#include "call.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "callback_object.hpp"
#include "device_call.hpp"
#include "kept_values.hpp"
#include "log_queue.hpp"
#include "python_plugin.hpp"
#include "results.hpp"

namespace lazyplug::python {
namespace {

// Invalid if it has none.
Object DefaultOf(const Parameter& parameter) {
  if (!parameter.default_value) return {};
  Object object = FromLiteral(*parameter.default_value);
  if (PyList_Check(object.ptr()) && parameter.type.Allows(LAZYPLUG_TUPLE)) return TupleOf(object);
  return object;
}

}  // namespace

Callee::Callee(const DynamicFunction& function, std::string name, bool in_python)
    : function_(function.WithPackedLists()),
      name_(std::move(name)),
      parameters_(function_.signature().parameters),
      result_(function_.signature().result),
      in_python_(in_python),
      direct_(in_python && IsSimple(function_.signature())) {
  for (const Parameter& parameter : parameters_) {
    if (!parameter.keyword_only) ++max_positional_;
    keywords_.push_back(Kept::Name(parameter.name.c_str()));
    defaults_.push_back(DefaultOf(parameter));
  }
}

size_t Callee::IndexOfKeyword(Ref keyword) const {
  for (size_t i = 0; i < keywords_.size(); ++i) {
    if (keywords_[i].is(keyword)) return i;
  }
  List names;
  for (size_t i = 0; i < keywords_.size(); ++i) {
    if (keywords_[i].equals(keyword)) return i;
    names.append(keywords_[i]);
  }
  const Object hint = kept->spelling_hint(keyword, names);
  PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R%U", name_.c_str(), keyword.ptr(),
               hint.ptr());
  RaisePending();
}

void Callee::MatchArguments(PyObject* const* args, size_t positional, PyObject* keywords,
                            PyObject** matched) const {
  if (positional > max_positional_) {
    Raise(PyExc_TypeError, name_ + "() takes at most " + std::to_string(max_positional_) +
                               " positional argument" + (max_positional_ == 1 ? "" : "s") + " (" +
                               std::to_string(positional) + " given)");
  }
  const size_t count = parameters_.size();
  for (size_t i = 0; i < count; ++i) matched[i] = i < positional ? args[i] : nullptr;
  for (size_t k = 0; keywords != nullptr && k < SizeOf(keywords); ++k) {
    const size_t i = IndexOfKeyword(ItemOf(keywords, k));
    if (matched[i] != nullptr) {
      Raise(PyExc_TypeError, name_ + "() got multiple values for argument '" + parameters_[i].name + "'");
    }
    matched[i] = args[positional + k];
  }
  for (size_t i = positional; i < count; ++i) {
    if (matched[i] != nullptr) continue;
    if (!defaults_[i]) {
      Raise(PyExc_TypeError, name_ + "() missing required argument '" + parameters_[i].name + "'");
    }
    matched[i] = defaults_[i].ptr();
  }
}

Object Callee::Call(PyObject* const* args, size_t positional, PyObject* keywords) const {
  Scratch scratch;
  const size_t count = parameters_.size();
  if (positional != count || count != max_positional_ || keywords != nullptr) {
    auto** matched = scratch.New<PyObject*>(count);
    MatchArguments(args, positional, keywords, matched);
    args = matched;
  }
  if (direct_) {
    if (Object result = CallDirectly(function_, function_.signature(), args)) return result;
  }
  ArgumentReader reader(scratch, &function_);
  auto* values = scratch.New<lazyplug_value>(count);
  for (size_t i = 0; i < count; ++i) {
    reader.Read(args[i], parameters_[i].type, {name_, parameters_[i].name}, values[i]);
  }
  // Python may keep a tensor that it is given, so it would get a copy of a borrowed one.
  if (in_python_ && reader.first_tensor() && !scratch.device_caller) {
    for (size_t i = 0; i < count; ++i) {
      Value shared = Detached(values[i], {name_, parameters_[i].name}, Tensors::kSharedArguments);
      if (shared.raw().owner != nullptr) values[i] = scratch.Keep(std::move(shared));
    }
  }
  auto run = [&](const DeviceCall* on_device) {
    const Result<Value> result = RunPluginCode([&] { return function_({values, count}); });
    if (on_device != nullptr) on_device->Finish(!result);
    if (!result) RaiseFromCall(result.error());
    if (reader.written()) MarkWritten(reader.written());
    return ObjectMaker{&function_, reader.first_tensor(), nullptr, name_, on_device}.Make(result->raw(),
                                                                                          result_);
  };
  if (!scratch.device_caller) [[likely]] {
    return run(nullptr);
  }
  DeviceCall on_device(scratch);
  return run(&on_device);
}

Object Callee::Describe() const {
  List rows;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const List row;
    row.append(keywords_[i]);
    row.append(parameters_[i].type.ToString());
    row.append(parameters_[i].keyword_only);
    if (parameters_[i].default_value) row.append(DefaultOf(parameters_[i]));
    rows.append(row);
  }
  return Tuple(rows, FromText(result_.ToString()));
}

}  // namespace lazyplug::python
