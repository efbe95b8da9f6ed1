// Holding a value against a type.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <lazyplug/signature.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace lazyplug::runtime {

class Gate;
class Plugin;

// What a check goes by, and what it notices on its way.
struct Scrutiny {
  const Gate& gate;
  const Plugin* callee = nullptr;
  bool devices_allowed = false;

  bool met_device = false;         // a tensor that is not on the CPU
  bool met_others_handle = false;  // one that `callee` did not make
};

inline constexpr int32_t kMaxAxes = 64;

// The message continues a sentence about the value: " must be int, not str", "[2] is read-only".
// An int passes for a float, and a str for a path. A record may lack fields that have defaults, and have
// others. A handle must be from the registry behind the gate.
std::optional<Error> CheckValue(const lazyplug_value& value, const Type& type, Scrutiny& scrutiny);

inline std::string_view TextOf(const lazyplug_value& value) { return {value.as.bytes, value.size}; }

// None, unless it is a list, a tuple or a dict.
inline std::span<const lazyplug_value> ItemsOf(const lazyplug_value& value) {
  const bool has_items = value.kind >= LAZYPLUG_LIST && value.kind <= LAZYPLUG_DICT;
  return has_items ? std::span(value.as.items, value.size) : std::span<const lazyplug_value>();
}

// Calls `visit` on each value of that kind, at any depth.
template <class Visit>
void ForEachOfKind(uint32_t kind, std::span<const lazyplug_value> values, const Visit& visit) {
  for (const lazyplug_value& value : values)
    value.kind == kind ? visit(value) : ForEachOfKind(kind, ItemsOf(value), visit);
}

// LAZYPLUG_INT or LAZYPLUG_FLOAT.
inline uint32_t KindOfElements(const lazyplug_value& packed) {
  return static_cast<uint8_t>(packed.reserved) == LAZYPLUG_DTYPE_FLOAT ? LAZYPLUG_FLOAT : LAZYPLUG_INT;
}

// The bytes of a tensor of that shape; nothing if an extent is negative or they pass 2^63.
std::optional<size_t> TensorBytes(lazyplug_dtype dtype, int32_t ndim, const int64_t* shape);

}  // namespace lazyplug::runtime
