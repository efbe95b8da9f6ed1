// The pretend device's memory is the host's, under addresses that crash whoever reads them as they are.
#pragma once

#include <cstdint>

inline constexpr int32_t kPretend = 12;

template <class T>
T* Flipped(T* address) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) ^ uintptr_t{1} << 55);
}
