// A plugin's function as a host holds it. Copies are cheap, and any number of threads may call at once.
// The first call loads the plugin. Each copy keeps the registry's plugins running, until Close.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/callback.hpp>
#include <lazyplug/detail/call.hpp>
#include <lazyplug/record.hpp>
#include <lazyplug/result.hpp>
#include <lazyplug/signature.hpp>
#include <lazyplug/value.hpp>
#include <memory>
#include <span>
#include <utility>

namespace lazyplug {

class Registry;

namespace detail {
lazyplug_status Call(const lazyplug_import& function, const lazyplug_value* args,
                     lazyplug_value* result) noexcept;
const lazyplug_error* FieldsOf(const lazyplug_value* failure) noexcept;
}  // namespace detail

template <class Signature>
class Function {
  static_assert(detail::kNever<Signature>, "Function needs a signature, as in Function<double(double)>");

  friend class Registry;
  explicit Function(const std::shared_ptr<const lazyplug_import>&) {}
  static constexpr const char* kExpected = "";
};

template <class R, class... Args>
class Function<R(Args...)> {
 public:
  Result<R> operator()(const std::remove_cvref_t<Args>&... args) const {
    auto call = [this](const lazyplug_value* packed, lazyplug_value* result) {
      return detail::Call(*bound_, packed, result);
    };
    return detail::CallTyped<R>(call, &detail::FieldsOf, args...);
  }

 private:
  friend class Registry;
  explicit Function(std::shared_ptr<const lazyplug_import> bound) : bound_(std::move(bound)) {}
  static constexpr const char* kExpected = detail::kSignature<R, Args...>.chars;

  std::shared_ptr<const lazyplug_import> bound_;
};

// For bindings to other languages, which learn the signature at run time.
class DynamicFunction {
 public:
  const Signature& signature() const noexcept;

  // Checks `args`, turns an int into a float where only that fits, and gives later parameters their defaults.
  // A tensor in the result that is one of the arguments has that argument's `as.tensor` and owner.
  Result<Value> operator()(std::span<const lazyplug_value> args) const;

  // The same function, for a caller who reads LAZYPLUG_PACKED in results. Any takes it in arguments.
  DynamicFunction WithPackedLists() const;

  // For a handle that this function's registry made: the function that calling the handle runs.
  Result<DynamicFunction> CallOf(const lazyplug_value& handle) const;

  // For an Interpreter, whose own calls need no values. If it serves this function now, and the plugin is
  // loaded, `run` is given the function's `user`, and counts as the call. Otherwise this returns false.
  bool RunIfInterpreted(void (*run)(void* data, void* user), void* data) const;

 private:
  friend class Registry;
  explicit DynamicFunction(std::shared_ptr<const lazyplug_import> bound) : bound_(std::move(bound)) {}

  std::shared_ptr<const lazyplug_import> bound_;
};

}  // namespace lazyplug
