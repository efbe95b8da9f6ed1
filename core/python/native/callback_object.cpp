#include "callback_object.hpp"

#include <algorithm>
#include <lazyplug/detail/guard.hpp>
#include <list>

#include "arguments.hpp"
#include "binding.hpp"
#include "kept_values.hpp"
#include "log_queue.hpp"
#include "results.hpp"
#include "with_gil.hpp"

namespace lazyplug::python {
namespace {

// An exception on its way through a plugin, which carries only its text.
struct Raised {
  const void* callback;
  std::string text;
  Object exception;
};

// The newest first; under InPlaceOfGil. Dropping an entry can run Python, so move it out first.
std::list<Raised>& RaisedInCallbacks() {
  static auto& raised = *new std::list<Raised>;
  return raised;
}

std::string Remember(const void* callback, Ref exception) {
  constexpr size_t kMostRemembered = 64;  // a plugin need not pass any of them on
  std::string text = TypeName(exception);
  const Object said = Object::Steal(OrSleepForEver([&] { return PyObject_Str(exception.ptr()); }));
  const char* utf8 = said ? PyUnicode_AsUTF8AndSize(said.ptr(), nullptr) : nullptr;
  if (utf8 == nullptr) PyErr_Clear();
  if (utf8 != nullptr && *utf8 != '\0') text.append(": ").append(utf8);
  std::list<Raised>& raised = RaisedInCallbacks();
  std::list<Raised> dropped;
  const InPlaceOfGil lock;
  raised.push_front({callback, text, exception});
  if (raised.size() > kMostRemembered) dropped.splice(dropped.end(), raised, std::prev(raised.end()));
  return text;
}

bool HasHandles(const Type& type) {
  auto in_field = [](const Parameter& field) { return HasHandles(field.type); };
  return type.Allows(LAZYPLUG_HANDLE) ||
         std::ranges::any_of(type.items, [](const Type& item) { return HasHandles(item); }) ||
         (type.values && HasHandles(*type.values)) || (type.callable && python::HasHandles(*type.callable)) ||
         (type.record && std::ranges::any_of(type.record->fields, in_field));
}

// Only a handle needs the origin. Through it, a callback that a plugin keeps would keep that plugin running.
std::optional<EndsWithoutGil<DynamicFunction>> OriginFor(const Signature& signature,
                                                         const DynamicFunction* origin) {
  if (origin == nullptr || !python::HasHandles(signature)) return std::nullopt;
  return *origin;
}

// It lives in a capsule, so that it is destroyed with the GIL.
struct PythonCallable {
  PythonCallable(Ref given, std::shared_ptr<const Signature> declared, const Place& place,
                 const DynamicFunction* from)
      : callable(given),
        signature(std::move(declared)),
        origin(OriginFor(*signature, from)),
        result_name(place.ToString() + ": its result") {
    ++python_callbacks;
  }
  PythonCallable(const PythonCallable&) = delete;
  ~PythonCallable() {
    origin.reset();
    --python_callbacks;
    ForgetExceptionsOf(this);
  }

  Value Run(const lazyplug_value* args) const {
    const DynamicFunction* function = origin ? &*origin : nullptr;
    const Object returned = CallWithValues(callable, *signature, args, function, "the caller of a callback");
    // A lambda cannot help returning something.
    if (signature->result.kinds == 1U << LAZYPLUG_NONE) return {};
    Scratch scratch;
    lazyplug_value value;
    const std::string no_parameter;
    const Place place{result_name, no_parameter};
    ArgumentReader(scratch, function).Read(returned, signature->result, place, value);
    return Detached(value, place, Tensors::kCopied);
  }

  static lazyplug_status Call(void* user, const lazyplug_value* args, size_t,
                              lazyplug_value* result) noexcept {
    return RunPythonForPlugin(
        user, [](const PythonError&) { return ErrorCode::kFailed; }, result,
        [&] { return static_cast<const PythonCallable*>(user)->Run(args); });
  }

  const Object callable;
  const std::shared_ptr<const Signature> signature;
  std::optional<EndsWithoutGil<DynamicFunction>> origin;
  const std::string result_name;
  const lazyplug_callback callback{sizeof callback, LAZYPLUG_TAKES_PACKED_LISTS, &Call, this, nullptr};
};

Object CallCallback(Ref self, Ref args, Ref keywords) {
  if (keywords && keywords.truth()) Raise(PyExc_TypeError, "a plugin's callable takes no keyword arguments");
  return Class<HeldCallback>::Of(self).Call(args);
}

Object ReprCallback(Ref self) {
  return FromText("<plugin " + Class<HeldCallback>::Of(self).TypeText() + ">");
}

}  // namespace

Value ToCallable(Ref callable, const std::shared_ptr<const Signature>& signature, const Place& place,
                 const DynamicFunction* origin) {
  if (const HeldCallback* held = Class<HeldCallback>::If(callable)) return held->value();
  auto fresh = std::make_unique<PythonCallable>(callable, signature, place, origin);
  const lazyplug_callback* callback = &fresh->callback;
  return HeldBy(Encapsulate(std::move(fresh)), {LAZYPLUG_CALLABLE, 0, {.callback = callback}});
}

bool HasHandles(const Signature& signature) {
  return HasHandles(signature.result) || std::ranges::any_of(signature.parameters, [](const Parameter& each) {
           return HasHandles(each.type);
         });
}

Object CallWithValues(Ref callable, const Signature& signature, const lazyplug_value* args,
                      const DynamicFunction* origin, std::string_view giver) {
  WrittenCopies copies;
  const List objects;
  for (const Parameter& parameter : signature.parameters)
    objects.append(ObjectMaker{origin, {}, &copies, giver}.Make(*args++, parameter.type));
  const Object arguments = TupleOf(objects);
  Object returned =
      Checked(OrSleepForEver([&] { return PyObject_CallObject(callable.ptr(), arguments.ptr()); }));
  for (const auto& [copy, original] : copies) CopyBack(copy, original);
  return returned;
}

lazyplug_status RunPythonForPlugin(const void* runner, ErrorCode (*code_of)(const PythonError&),
                                   lazyplug_value* result, const std::function<Value()>& run) noexcept {
  return detail::Guarded(detail::NoContext(), result, [&]() -> lazyplug_status {
    const WithGil held;
    std::optional<PythonError> raised;
    try {
      *result = run().Release();
      return LAZYPLUG_OK;
    } catch (const PythonError& error) {
      raised = error;
    } catch (const std::exception&) {
      throw;
    } catch (...) {
      SleepForEver();  // a conversion ran Python too
    }
    // Not in the handler, where C++ cannot catch a thread's unwinding.
    return detail::HeldError::Put({code_of(*raised), Remember(runner, raised->value())}, result);
  });
}

void ForgetExceptionsOf(const void* runner) {
  std::list<Raised>& raised = RaisedInCallbacks();
  std::list<Raised> dropped;
  const InPlaceOfGil lock;
  for (auto each = raised.begin(); each != raised.end();) {
    if (const auto entry = each++; entry->callback == runner) dropped.splice(dropped.end(), raised, entry);
  }
}

void RaiseFromCall(const Error& error) {
  std::list<Raised>& raised = RaisedInCallbacks();
  Object exception;
  {
    const InPlaceOfGil lock;
    const auto found = std::ranges::find(raised, error.cause, &Raised::text);
    if (found != raised.end()) exception = std::move(found->exception), raised.erase(found);
  }
  if (!exception) Raise(error);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  RaisePending();
}

HeldCallback::HeldCallback(const lazyplug_value& value, std::shared_ptr<const Signature> signature,
                           const DynamicFunction* origin)
    : origin_(OriginFor(*signature, origin)),
      signature_(std::move(signature)),
      value_(Value::Adopt(lazyplug_retain(value))) {}

Object HeldCallback::Call(Ref args) const {
  const std::vector<Parameter>& parameters = signature_->parameters;
  const size_t count = parameters.size();
  if (SizeOf(args) != count) {
    Raise(PyExc_TypeError, "a " + TypeText() + " takes " + std::to_string(count) +
                               (count == 1 ? " argument (" : " arguments (") + std::to_string(SizeOf(args)) +
                               " given)");
  }
  const DynamicFunction* origin = origin_ ? &*origin_ : nullptr;
  const std::string name = "a plugin's callable";
  Scratch scratch;
  ArgumentReader reader(scratch, origin);
  auto* values = scratch.New<lazyplug_value>(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string parameter = parameters[i].name.empty() ? std::to_string(i + 1) : parameters[i].name;
    reader.Read(ItemOf(args, i), parameters[i].type, {name, parameter}, values[i]);
  }
  const Result<Value> result = RunPluginCode([&]() -> Result<Value> {
    const lazyplug_callback& callback = *value_.raw().as.callback;
    lazyplug_value raw{};
    const lazyplug_status status = callback.call(callback.user, values, count, &raw);
    if (status != LAZYPLUG_OK) return detail::TakeError(status, raw, callback.fields(&raw));
    return Value::Adopt(raw);
  });
  if (!result) RaiseFromCall(result.error());
  if (reader.written()) MarkWritten(reader.written());
  return ObjectMaker{origin, reader.first_tensor(), nullptr, name}.Make(result->raw(), signature_->result);
}

void BindCallback(Ref module) {
  Class<HeldCallback>::Add(module, "lazyplug._native.Callback", "A callable that lives in a plugin.",
                           {Slot(Py_tp_call, &Exposed<&CallCallback, PyObject*, PyObject*>),
                            Slot(Py_tp_repr, reprfunc{&Exposed<&ReprCallback>})});
}

}  // namespace lazyplug::python
