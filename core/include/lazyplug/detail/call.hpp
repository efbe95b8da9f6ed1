// Not public. The caller's side of a typed call, shared by hosts and plugins.
#pragma once

#include <lazyplug/plugin.h>

#include <array>
#include <lazyplug/detail/containers.hpp>
#include <lazyplug/detail/failure.hpp>
#include <lazyplug/result.hpp>
#include <lazyplug/value.hpp>
#include <string>
#include <type_traits>

namespace lazyplug::detail {

// Consumes `result`, which the host has checked against R. `fields_of` is as FieldsByHost.
template <class R, class FieldsOf>
Result<R> TakeResult(lazyplug_status status, const lazyplug_value& result, FieldsOf fields_of) {
  static_assert(!std::is_reference_v<R> && !ConvertOf<R>::kShape.view,
                "a result must own its data: use std::string or std::vector");
  if (status != LAZYPLUG_OK) [[unlikely]] {
    return TakeError(status, result, fields_of(&result));
  }
  if constexpr (std::is_void_v<R>) {
    return {};
  } else if constexpr (std::is_arithmetic_v<R>) {
    return GetResult<R>(result);
  } else {
    const Value owned = Value::Adopt(result);
    return GetResult<R>(result);
  }
}

template <class... Args>
class PackedArguments {
 public:
  explicit PackedArguments(const Args&... args) : values_{Convert<Args>::Borrow(args)...} {}
  PackedArguments(const PackedArguments&) = delete;
  ~PackedArguments() {
    [[maybe_unused]] size_t index = 0;
    (Convert<Args>::Unborrow(values_[index++]), ...);
  }
  const lazyplug_value* data() const { return values_.data(); }

 private:
  std::array<lazyplug_value, sizeof...(Args)> values_;
};

// `call` takes (arguments, result) and returns the status.
template <class R, class Call, class FieldsOf, class... Args>
LAZYPLUG_DETAIL_ALWAYS_INLINE Result<R> CallTyped(const Call& call, FieldsOf fields_of, const Args&... args) {
#ifdef __cpp_exceptions
  try {
    const PackedArguments<Args...> packed(args...);
    lazyplug_value result{};
    const lazyplug_status status = call(packed.data(), &result);
    return TakeResult<R>(status, result, fields_of);
  } catch (const Exception& out_of_range) {
    return out_of_range.error();
  }
#else
  const PackedArguments<Args...> packed(args...);
  if (pending_refusal) return *TakeRefusal();
  lazyplug_value result{};
  const lazyplug_status status = call(packed.data(), &result);
  Result<R> taken = TakeResult<R>(status, result, fields_of);
  if (pending_refusal) return *TakeRefusal();
  return taken;
#endif
}

}  // namespace lazyplug::detail
