// Not public. An Error to and from the form in which it crosses the ABI.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/detail/owner.hpp>
#include <lazyplug/result.hpp>
#include <lazyplug/value.hpp>
#include <string>
#include <vector>

namespace lazyplug::detail {

// It points into the Error.
struct ErrorView {
  explicit ErrorView(const Error& error) {
    for (const std::string& name : error.chain) chain.push_back(name.c_str());
    fields = {sizeof fields,       error.message.c_str(), error.plugin.c_str(), error.file.c_str(),
              error.cause.c_str(), error.remedy.c_str(),  chain.data(),         chain.size()};
  }
  ErrorView(const ErrorView&) = delete;

  std::vector<const char*> chain;
  lazyplug_error fields;
};

// The owner of a failure's message, which keeps the other fields.
struct HeldError {
  explicit HeldError(Error&& given) : error(std::move(given)) {}

  // Replaces what `result` holds with the error, and returns its code.
  static lazyplug_status Put(Error error, lazyplug_value* result) {
    if (error.cause.empty()) error.cause = error.message;
    if (error.message.empty()) error.message = error.cause;
    auto* owner = new Owned<HeldError>(std::move(error));
    const Error& held = owner->payload.error;
    lazyplug_release(result);
    *result = {LAZYPLUG_STR, 0, {.bytes = held.message.c_str()}, held.message.size(), owner};
    return static_cast<lazyplug_status>(held.code);
  }
  // Null unless this library's Put made the value.
  static const lazyplug_error* Fields(const lazyplug_value* failure) noexcept {
    const bool ours = failure->owner != nullptr && failure->owner->release == &Owned<HeldError>::Release;
    return ours ? &static_cast<Owned<HeldError>*>(failure->owner)->payload.view.fields : nullptr;
  }

  Error error;
  ErrorView view{error};
};

inline lazyplug_status FailForLackOfMemory(lazyplug_value* result) noexcept {
  constexpr const char* kText = "out of memory";
  lazyplug_release(result);
  *result = {LAZYPLUG_STR, 0, {.bytes = kText}, std::string_view(kText).size(), nullptr};
  return LAZYPLUG_OUT_OF_MEMORY;
}

inline Error ErrorOf(lazyplug_status status, const lazyplug_error& fields) {
  auto text = [](const char* maybe) { return maybe == nullptr ? "" : maybe; };
  return {static_cast<ErrorCode>(status),
          text(fields.message),
          text(fields.plugin),
          text(fields.file),
          text(fields.cause),
          text(fields.remedy),
          {fields.chain, fields.chain + fields.chain_size}};
}

// Consumes the message in `result`. `fields` are those behind it, or null.
LAZYPLUG_DETAIL_COLD inline Error TakeError(lazyplug_status status, const lazyplug_value& result,
                                            const lazyplug_error* fields) {
  const Value message = Value::Adopt(result);
  Error error = ErrorOf(status, fields != nullptr ? *fields : lazyplug_error{});
  error.message =
      result.kind == LAZYPLUG_STR ? std::string(result.as.bytes, result.size) : "failed with no message";
  if (error.cause.empty()) error.cause = error.message;
  return error;
}

inline const lazyplug_errors* ErrorsOf(const lazyplug_context* context) {
  return static_cast<const lazyplug_errors*>(lazyplug_host_extension(context, LAZYPLUG_ERRORS));
}

// How a plugin finds the fields behind a message. An older host has none.
struct FieldsByHost {
  const lazyplug_error* operator()(const lazyplug_value* failure) const {
    const lazyplug_errors* errors = ErrorsOf(context);
    return errors == nullptr ? nullptr : errors->fields(context, failure);
  }

  const lazyplug_context* context;
};

}  // namespace lazyplug::detail
