// Not public. How a plugin's C++ failures become a status, with exceptions or without.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/detail/failure.hpp>
#include <lazyplug/result.hpp>
#include <new>
#include <stdexcept>

namespace lazyplug::detail {

// A plugin's extension: the text of a mistake in its description that the compiler could not see. It lets the
// build report that without running `init`.
inline constexpr char kMistakeExtension[] = "lazyplug.mistake/1";

LAZYPLUG_DETAIL_COLD inline lazyplug_status FailWith(const Error& error, const lazyplug_context* context,
                                                     lazyplug_value* result) {
  const auto status = static_cast<lazyplug_status>(error.code);
  if (const lazyplug_errors* errors = ErrorsOf(context)) {
    const ErrorView view(error);
    return errors->fail(context, status, &view.fields, result);
  }
  return context->host->fail(context, status, (error.message.empty() ? error.cause : error.message).c_str(),
                             result);
}

inline lazyplug_status FailWith(ErrorCode code, const char* message, const lazyplug_context* context,
                                lazyplug_value* result) {
  return context->host->fail(context, static_cast<lazyplug_status>(code), message, result);
}

// In place of the context, for a callback: it may be the host's own code.
struct NoContext {};

inline lazyplug_status FailWith(const Error& error, NoContext, lazyplug_value* result) {
  return HeldError::Put(error, result);
}
inline lazyplug_status FailWith(ErrorCode code, const char* message, NoContext, lazyplug_value* result) {
  return HeldError::Put({code, message}, result);
}

#ifdef __cpp_exceptions
// Call only from a catch block.
template <class Host>
LAZYPLUG_DETAIL_COLD lazyplug_status FailWithCurrentException(Host context, lazyplug_value* result) noexcept {
  auto fail = [&](ErrorCode code, const char* message) { return FailWith(code, message, context, result); };
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const Exception& exception) {
      return FailWith(exception.error(), context, result);
    } catch (const std::invalid_argument& exception) {
      return fail(ErrorCode::kInvalidArgument, exception.what());
    } catch (const std::exception& exception) {
      return fail(ErrorCode::kFailed, exception.what());
    } catch (...) {
      return fail(ErrorCode::kFailed, "threw something that is not a std::exception");
    }
  } catch (const std::bad_alloc&) {
    return FailForLackOfMemory(result);
  }
}
#endif

// `work` returns a status.
template <class Host, class Work>
LAZYPLUG_DETAIL_ALWAYS_INLINE lazyplug_status Guarded(Host context, lazyplug_value* result,
                                                      const Work& work) noexcept {
#ifdef __cpp_exceptions
  try {
    return work();
  } catch (...) {
    return FailWithCurrentException(context, result);
  }
#else
  const lazyplug_status status = work();
  const std::optional<Error> refusal = TakeRefusal();
  return refusal ? FailWith(*refusal, context, result) : status;
#endif
}

}  // namespace lazyplug::detail
