// The runtime's errors, and how one travels through the ABI.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/manifest.hpp>
#include <lazyplug/result.hpp>
#include <span>
#include <string>
#include <string_view>

#include "base/fault.hpp"
#include "catalog/entry.hpp"

namespace lazyplug::runtime {

struct Slot;

// Who wants a plugin, and for what.
struct Request {
  std::string reason;            // "call to float8.encode"
  const Slot* caller = nullptr;  // null for the host
};

// What an error is about.
struct Subject {
  const catalog::Entry& entry;
  Position position{};
  std::string_view library{};
  std::string_view reason{};
  std::span<const std::string> chain{};  // ends with the plugin itself
};

// "HEADLINE: CAUSE", then a line each for the manifest, the library, the request and the remedy.
Error Describe(std::string_view headline, const base::Fault& fault, const Subject& subject);

Error ClosedError(std::string_view reason);

// Replaces what `result` holds with the message, and returns the code.
lazyplug_status Fail(ErrorCode code, std::string_view message, lazyplug_value* result) noexcept;
inline lazyplug_status Fail(const Error& error, lazyplug_value* result) noexcept {
  return Fail(error.code, error.message, result);
}

// The error that a plugin reported. It consumes `result`.
Error TakePluginError(lazyplug_status status, lazyplug_value* result);

// For a catch block around plugin code, which should not have thrown.
std::string DescribeCurrentException();

}  // namespace lazyplug::runtime
