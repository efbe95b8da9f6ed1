// Floats by their bits. All of this folder compiles for the CPU too, where the tests compare it with the
// plugins.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__ __forceinline__
#else
#define ANYWHERE inline
#endif

namespace bundled::cuda {

inline constexpr uint32_t kSign = 0x80000000;
inline constexpr uint32_t kExponent = 0x7f800000;
inline constexpr uint32_t kQuietNan = 0x7fc00000;

template <class To, class From>
ANYWHERE To BitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

ANYWHERE uint32_t BitsOf(float value) { return BitCast<uint32_t>(value); }
ANYWHERE uint64_t BitsOf(double value) { return BitCast<uint64_t>(value); }
ANYWHERE float FloatOf(uint32_t bits) { return BitCast<float>(bits); }

template <class T>
ANYWHERE T Least(T a, T b) {
  return b < a ? b : a;
}
template <class T>
ANYWHERE T Greatest(T a, T b) {
  return a < b ? b : a;
}

// Scales and dequantized values are float32. False for a NaN.
template <class Real>
ANYWHERE bool FitsFloat32(Real value) {
  return std::fabs(value) <= 0x1.fffffep127F;
}

// For `result` of an operation on a and b. A GPU has one NaN, where a CPU passes on that of an operand.
template <class Real>
ANYWHERE Real WithNanOfCpu(Real result, Real a, Real b) {
  if (!std::isnan(result)) return result;
#ifdef __x86_64__
  constexpr Real kInvalid = -INFINITY;
#else
  constexpr Real kInvalid = INFINITY;
#endif
  const auto bits = BitsOf(std::isnan(a) ? a : std::isnan(b) ? b : kInvalid);
  return BitCast<Real>(bits | decltype(bits){1} << (sizeof(Real) == 4 ? 22 : 51));
}

// Of the two floats around `value`, the odd one. A coarser format rounds that as it would `value`.
ANYWHERE float NarrowToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || BitsOf(nearest) % 2 != 0 || !FitsFloat32(nearest)) return nearest;
  return FloatOf(BitsOf(nearest) + (std::fabs(nearest) < std::fabs(value) ? 1 : -1));
}

ANYWHERE float WidenBfloat16(uint32_t bits) { return FloatOf(bits << 16); }

ANYWHERE float WidenFloat16(uint32_t bits) {
  const uint32_t shifted = (bits & 0x7fff) << 13;
  const uint32_t magnitude =
      shifted >= 0x7c00 << 13 ? shifted | kExponent : BitsOf(FloatOf(shifted) * 0x1p112F);
  return FloatOf(magnitude | (bits << 16 & kSign));
}

// The code of |value| in a format with so few bits, to nearest, ties to even. It may be past the last one.
ANYWHERE uint32_t RoundMagnitude(float value, int mantissa_bits, int bias) {
  const int dropped = 23 - mantissa_bits;
  const uint32_t bounded = Least(BitsOf(value) & ~kSign, BitsOf(0x1p17F));
  const uint32_t least_normal = (128 - bias) << 23;
  const uint32_t binade = Greatest(bounded & kExponent, least_normal);
  // Adding a power of two whose last place is the format's makes the hardware do the rounding.
  const uint32_t rounder = binade + (dropped << 23);
  return BitsOf(FloatOf(bounded) + FloatOf(rounder)) - rounder + ((binade - least_normal) >> dropped);
}

// Those of one block. A scheme uses `zero` or `offset`, or neither.
struct BlockParameters {
  float scale = 1;
  int32_t zero = 0;
  float offset = 0;
};

}  // namespace bundled::cuda
