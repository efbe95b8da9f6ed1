#include "runtime/messages.hpp"

#include <lazyplug/detail/owner.hpp>
#include <lazyplug/value.hpp>
#include <new>

#include "base/text.hpp"

namespace lazyplug::runtime {

Error Describe(std::string_view headline, const base::Fault& fault, const Subject& subject) {
  std::string text = base::Cat(headline, ": ", fault.cause,
                               "\n  manifest: ", catalog::Place(subject.entry, subject.position));
  if (!subject.library.empty()) text += base::Cat("\n  library: ", subject.library);
  if (!subject.reason.empty()) text += base::Cat("\n  needed for: ", subject.reason);
  if (subject.chain.size() > 1) text += base::Cat("\n  chain: ", base::JoinChain(subject.chain));
  return {fault.code, base::Cat(text, "\n  remedy: ", fault.remedy)};
}

Error ClosedError(std::string_view reason) {
  return {ErrorCode::kClosed, base::Cat("the registry is closed\n  needed for: ", reason,
                                        "\n  remedy: close it after its last use, or open another")};
}

lazyplug_status Fail(ErrorCode code, std::string_view message, lazyplug_value* result) noexcept {
  static constexpr char kNoMemory[] = "out of memory";
  lazyplug_value text = {LAZYPLUG_STR, 0, {.bytes = kNoMemory}, sizeof kNoMemory - 1, nullptr};
  try {
    text = detail::NewBytes(LAZYPLUG_STR, std::string(message));  // first: `message` may lie in `result`
  } catch (const std::bad_alloc&) {
    code = ErrorCode::kOutOfMemory;
  }
  lazyplug_release(result);
  *result = text;
  return static_cast<lazyplug_status>(code);
}

Error TakePluginError(lazyplug_status status, lazyplug_value* result) {
  const Value taken = Value::Adopt(std::exchange(*result, {}));
  if (taken.raw().kind != LAZYPLUG_STR || taken.raw().as.bytes == nullptr) {
    // Likely an errno or a -1, which must not pass for one of our codes.
    return {ErrorCode::kFailed, base::Cat("it returned status ", status, " and no message")};
  }
  return {status > 0 ? static_cast<ErrorCode>(status) : ErrorCode::kFailed,
          std::string(taken.raw().as.bytes, taken.raw().size)};
}

std::string DescribeCurrentException() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return base::Cat("it threw an exception: ", exception.what());
  } catch (...) {
    return "it threw something that is not a std::exception";
  }
}

}  // namespace lazyplug::runtime
