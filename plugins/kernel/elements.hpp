// The arithmetic of foreach_add, by element type.
#pragma once

#include <lazyplug/tensor.hpp>
#include <variant>

namespace bundled::kernel {

// Holds any integer or float of up to 64 bits exactly. A long double would not on Apple silicon.
using Number = std::variant<int64_t, uint64_t, double>;

// Room for one element of any type.
struct alignas(8) Element {
  unsigned char bytes[8];
};

struct ElementType {
  lazyplug::DType dtype;
  // Rounds once, or wraps.
  Element (*convert)(const Number& number);
  Number (*read)(const void* element);
  // x[i] = fma(alpha, y[i], x[i]); with `same_y`, every y[i] is y[0].
  void (*add_scaled)(void* x, const void* y, bool same_y, Element alpha, size_t count);
};

// Null for what is neither an integer nor a real float.
const ElementType* FindElementType(lazyplug::DType dtype);

}  // namespace bundled::kernel
