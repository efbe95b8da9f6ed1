// What happens to the values of one call on their way to the callee and back.
#pragma once

#include <absl/container/inlined_vector.h>
#include <lazyplug/plugin.h>

#include <lazyplug/literal.hpp>
#include <lazyplug/result.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/calls/crossing.hpp"
#include "runtime/calls/value_check.hpp"

namespace lazyplug::runtime {

// A value for a literal that fits that type.
Value ValueOf(const Literal& literal, const Type& type);

// For a checked list, tuple or dict. A record's fields must be in order.
const Type& ItemType(const lazyplug_value& whole, const Type& type, size_t index);

class Marshal {
 public:
  // A callable has no `callee`, and takes only the CPU's tensors.
  Marshal(const Crossing& crossing, std::span<const lazyplug_value> given, const Plugin* callee = nullptr)
      : crossing_(crossing), given_(given), scrutiny_{crossing.gate, callee, callee != nullptr} {}

  // Holds the arguments against the signature. It needs nothing of the callee, which may not be loaded yet.
  std::optional<Error> Check();
  const Scrutiny& scrutiny() const { return scrutiny_; }
  // Then brings them into the form that plugin.h promises. `defaults` has one for each parameter, or none.
  std::optional<Error> Prepare(std::span<const Value> defaults) {
    return ready_ ? std::nullopt : Complete(defaults);
  }
  std::span<const lazyplug_value> given() const { return given_; }
  const lazyplug_value* arguments() const { return completed_.empty() ? given_.data() : completed_.data(); }

  // Checks the result, and makes it the caller's own. On failure it is left as it was.
  std::optional<Error> Finish(lazyplug_value& result);

 private:
  // An argument may borrow, and a result may not.
  enum Role : uint8_t { kArgument, kResult };

  const Side& Giver(Role role) const { return role == kArgument ? crossing_.caller : crossing_.callee; }
  const Side& Taker(Role role) const { return role == kArgument ? crossing_.callee : crossing_.caller; }

  std::optional<Error> Complete(std::span<const Value> defaults);
  // Whether Adapt would change nothing.
  bool IsReady(const lazyplug_value& value, const Type& type, Role role) const;
  // These take a checked value. They throw an Exception whose message continues a sentence about it.
  Value Adapt(const lazyplug_value& value, const Type& type, Role role);
  Value AdaptNumbers(const lazyplug_value& packed, const Type& type, Role role);
  Value AdaptRecord(const lazyplug_value& dict, const Record& record, Role role);
  Value LendTensor(const lazyplug_value& value);
  Value OwnTensor(const lazyplug_value& value) const;

  const Crossing& crossing_;
  std::span<const lazyplug_value> given_;
  Scrutiny scrutiny_;
  bool ready_ = true;                                 // Check found that `given_` will do as it is
  absl::InlinedVector<lazyplug_value, 8> completed_;  // empty if `given_` will do
  absl::InlinedVector<Value, 2> adapted_;
  // For each tensor that came without strides: what the callee sees, and what the caller gave.
  std::vector<std::pair<const lazyplug_tensor*, lazyplug_value>> stand_ins_;
};

}  // namespace lazyplug::runtime
