// a * b + c with one rounding, also where the CPU has no instruction for it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace bundled::kernel {

// What `sum`, which is a + b rounded, lacks of the exact one.
template <class T>
T LostInSum(T a, T b, T sum) {
  const T b_kept = sum - a;
  return (a - (sum - b_kept)) + (b - b_kept);
}

#if defined(__MINGW32__) && !defined(__FMA__)

// MinGW's fma rounds more than once. In 113 bits the product is exact, and a sum that is rounded to odd there
// can be rounded again.
template <class T>
T Fused(T a, T b, T c) {
  __extension__ using Bits = unsigned __int128;
  const __float128 product = static_cast<__float128>(a) * b, sum = product + c;
  const auto lost = LostInSum<__float128>(product, c, sum);
  auto bits = std::bit_cast<Bits>(sum);
  if ((lost < 0 || lost > 0) && bits % 2 == 0) bits += (lost < 0) == (sum < 0) ? 1 : -1;
  return static_cast<T>(std::bit_cast<__float128>(bits));
}

#else

template <class T>
T Fused(T a, T b, T c) {
  return std::fma(a, b, c);
}

#endif

}  // namespace bundled::kernel
