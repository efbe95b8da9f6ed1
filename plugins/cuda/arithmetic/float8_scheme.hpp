// The float8 plugin's arithmetic.
#pragma once

#include "cuda/arithmetic/floats.hpp"

namespace bundled::cuda {

struct Float8Scheme {
  enum class Scaling { kNone, kInference, kTraining };
  static constexpr bool kNeedsRange = false;  // the largest magnitude will do
  static constexpr int bits = 8;

  // From a Minifloat, whose header is for the CPU alone.
  template <class Format>
  static Float8Scheme Of(const Format& format, Scaling scaling) {
    return {format.mantissa_bits, format.bias,          static_cast<uint32_t>(format.top),
            format.max,           format.unsigned_zero, scaling};
  }

  ANYWHERE float TrainingScale(double amax) const {
    if (std::isnan(amax)) return static_cast<float>(amax);
    const auto scale = static_cast<float>(max / Greatest(amax, 1e-12));
    return power_of_two ? FloatOf(BitsOf(scale) & kExponent) : scale;
  }

  // Where the CPU refuses a block, its scale is NaN.
  template <class Real>
  ANYWHERE BlockParameters Choose(Real least, Real greatest) const {
    if (!FitsFloat32(least) || !FitsFloat32(greatest)) return {FloatOf(kQuietNan)};
    const Real amax = Greatest(-least, greatest);
    if (scaling == Scaling::kTraining) return {TrainingScale(amax)};
    return {Greatest(static_cast<float>(amax / max), 0x1p-126F)};
  }

  // The first code is the lowest byte. Signs come from x, since a GPU's arithmetic drops that of a NaN.
  template <int kCount>
  ANYWHERE uint64_t Encode(const float (&x)[kCount], BlockParameters block) const {
    float scaled[kCount];
    if (scaling == Scaling::kInference) {
      for (int i = 0; i < kCount; ++i) scaled[i] = x[i] / block.scale;
    } else {
      for (int i = 0; i < kCount; ++i) scaled[i] = x[i] * block.scale;
    }
#if __CUDA_ARCH__ >= 890
    if constexpr (kCount == 8) {
      if (saturate && !unsigned_zero)
        return EncodeInHardware(scaled, x) | uint64_t{EncodeInHardware(scaled + 4, x + 4)} << 32;
    }
#endif
    uint64_t codes = 0;
    for (int i = 0; i < kCount; ++i) codes |= uint64_t{EncodeScaled(scaled[i], BitsOf(x[i]) >> 31)} << 8 * i;
    return codes;
  }

  ANYWHERE uint32_t EncodeWide(double x, BlockParameters block) const {
    const double scaled = scaling == Scaling::kInference ? x / block.scale : x * block.scale;
    return EncodeScaled(NarrowToOdd(scaled), BitsOf(x) >> 63);
  }

  ANYWHERE float Decode(uint32_t code, BlockParameters block) const {
    const uint32_t magnitude = code & 0x7f;
    // Its fields, put where float32 has them, are off by the two biases alone. So is a subnormal.
    uint32_t wide = BitsOf(FloatOf(magnitude << (23 - mantissa_bits)) * FloatOf((254 - bias) << 23));
    if (magnitude > top) wide |= kExponent;
    if (unsigned_zero && code == 0x80) wide = kQuietNan;
    const float value = FloatOf(wide | (code << 24 & kSign));
    if (scaling == Scaling::kNone) return value;
    const float scaled = scaling == Scaling::kTraining ? value / block.scale : value * block.scale;
    return WithNanOfCpu(scaled, value, block.scale);
  }

  ANYWHERE uint32_t EncodeScaled(float scaled, uint32_t negative) const {
    uint32_t code = Least(RoundMagnitude(scaled, mantissa_bits, bias), saturate ? top : top + 1);
    if (std::isnan(scaled)) code = unsigned_zero ? 0x80 : 0x7f;
    return unsigned_zero && code == 0 ? 0 : code | negative << 7;
  }

#if __CUDA_ARCH__ >= 890
  // Four values.
  __device__ uint32_t EncodeInHardware(const float* scaled, const float* x) const {
    uint16_t pairs[2];
    uint32_t signs[2];
    for (int i = 0; i < 2; ++i) {
      const float first = scaled[2 * i];
      const float second = scaled[2 * i + 1];
      if (mantissa_bits == 3) {
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pairs[i]) : "f"(second), "f"(first));
      } else {
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pairs[i]) : "f"(second), "f"(first));
      }
      signs[i] = __byte_perm(BitsOf(x[2 * i]), BitsOf(x[2 * i + 1]), 0x73);
    }
    return __byte_perm(pairs[0], pairs[1], 0x5410) | (__byte_perm(signs[0], signs[1], 0x5410) & 0x80808080);
  }
#endif

  int mantissa_bits;
  int bias;
  uint32_t top;
  float max;
  bool unsigned_zero;
  Scaling scaling;
  bool saturate = true;
  bool power_of_two = false;
};

}  // namespace bundled::cuda
