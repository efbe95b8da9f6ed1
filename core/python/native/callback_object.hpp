// Callables, both ways: Python's for a plugin, and a plugin's for Python.
#pragma once

#include <functional>
#include <lazyplug/function.hpp>
#include <lazyplug/signature.hpp>
#include <lazyplug/value.hpp>
#include <memory>
#include <optional>

#include "interpreter.hpp"
#include "place.hpp"

namespace lazyplug::python {

// Any thread may call or release the result, without the GIL. `origin` is as for ObjectMaker.
Value ToCallable(Ref callable, const std::shared_ptr<const Signature>& signature, const Place& place,
                 const DynamicFunction* origin);

bool HasHandles(const Signature& signature);
// `origin` and `giver` are as for ObjectMaker.
Object CallWithValues(Ref callable, const Signature& signature, const lazyplug_value* args,
                      const DynamicFunction* origin, std::string_view giver);
// On any thread: takes the GIL for `run`, and reports as a plugin's function does. An exception becomes an
// error, and is kept for RaiseFromCall until `runner` is forgotten.
lazyplug_status RunPythonForPlugin(const void* runner, ErrorCode (*code_of)(const PythonError&),
                                   lazyplug_value* result, const std::function<Value()>& run) noexcept;
void ForgetExceptionsOf(const void* runner);

// If a plugin only passed on a callback's exception, this raises that very object again.
[[noreturn, gnu::cold]] void RaiseFromCall(const Error& error);

// A callable that a plugin gave.
class HeldCallback {
 public:
  HeldCallback(const lazyplug_value& value, std::shared_ptr<const Signature> signature,
               const DynamicFunction* origin);

  const Value& value() const { return value_; }
  Object Call(Ref args) const;
  std::string TypeText() const {
    return Type{.kinds = 1U << LAZYPLUG_CALLABLE, .callable = signature_}.ToString();
  }

 private:
  std::optional<EndsWithoutGil<DynamicFunction>> origin_;
  std::shared_ptr<const Signature> signature_;
  EndsWithoutGil<Value> value_;
};

void BindCallback(Ref module);

}  // namespace lazyplug::python
