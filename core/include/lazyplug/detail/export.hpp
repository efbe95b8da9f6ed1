// Not public. The plugin's side of a typed call.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/context.hpp>
#include <lazyplug/detail/convert.hpp>
#include <lazyplug/result.hpp>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace lazyplug::detail {

// Call only from a catch block.
[[gnu::cold, gnu::noinline]] inline lazyplug_status FailWithException(const lazyplug_context* context,
                                                                      lazyplug_value* result) noexcept {
  auto fail = [&](ErrorCode code, const char* message) {
    return context->host->fail(context, static_cast<lazyplug_status>(code), message, result);
  };
  try {
    throw;
  } catch (const Exception& exception) {
    return fail(exception.error().code, exception.what());
  } catch (const std::bad_alloc&) {
    return fail(ErrorCode::kOutOfMemory, "out of memory");
  } catch (const std::invalid_argument& exception) {
    return fail(ErrorCode::kInvalidArgument, exception.what());
  } catch (const std::exception& exception) {
    return fail(ErrorCode::kFailed, exception.what());
  } catch (...) {
    return fail(ErrorCode::kFailed, "threw something that is not a std::exception");
  }
}

template <class T>
struct Unwrap {
  using Type = T;
};
template <class T>
struct Unwrap<Result<T>> {
  using Type = T;
};

// Self is the state's class for a member function, else void.
template <class Self, bool TakesContext, class R, class... Args>
struct Exported {
  using Returned = typename Unwrap<R>::Type;
  static constexpr const char* kTypes = kSignature<Returned, Args...>.chars;

  template <auto Function>
  static lazyplug_status Call(const lazyplug_context* raw, const lazyplug_value* args,
                              lazyplug_value* result) noexcept {
    try {
      if constexpr (std::is_void_v<Returned>) {
        Returning<Function>(raw, args, std::index_sequence_for<Args...>{});
      } else {
        *result =
            ConvertOf<Returned>::Own(Returning<Function>(raw, args, std::index_sequence_for<Args...>{}));
      }
      return LAZYPLUG_OK;
    } catch (...) {
      return FailWithException(raw, result);
    }
  }

 private:
  template <auto Function, size_t... Index>
  static std::remove_cvref_t<Returned> Returning(const lazyplug_context* raw,
                                                 [[maybe_unused]] const lazyplug_value* args,
                                                 std::index_sequence<Index...>) {
    [[maybe_unused]] Context context(raw);
    auto invoke = [&](auto&&... all) -> std::remove_cvref_t<R> {
      if constexpr (std::is_void_v<Self>) {
        return Function(std::forward<decltype(all)>(all)...);
      } else {
        return (context.state<Self>().*Function)(std::forward<decltype(all)>(all)...);
      }
    };
    auto run = [&] {
      if constexpr (TakesContext) {
        return invoke(context, ConvertOf<Args>::Get(args[Index])...);
      } else {
        return invoke(ConvertOf<Args>::Get(args[Index])...);
      }
    };
    if constexpr (std::is_same_v<R, Returned>) {
      return run();
    } else {
      return run().value();
    }
  }
};

template <class Self, class R, class... Args>
struct Describe : Exported<Self, false, R, Args...> {};
template <class Self, class R, class First, class... Args>
  requires std::is_same_v<std::remove_cvref_t<First>, Context>
struct Describe<Self, R, First, Args...> : Exported<Self, true, R, Args...> {};

template <class R, class... Args>
Describe<void, R, Args...> DescribeFunction(R (*)(Args...));
template <class Self, class R, class... Args>
Describe<Self, R, Args...> DescribeFunction(R (Self::*)(Args...));
template <class Self, class R, class... Args>
Describe<Self, R, Args...> DescribeFunction(R (Self::*)(Args...) const);

}  // namespace lazyplug::detail
