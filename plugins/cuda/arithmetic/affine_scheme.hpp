// The quantization plugin's arithmetic.
#pragma once

#include "cuda/arithmetic/floats.hpp"
#include "quantization/mapping.hpp"

namespace bundled::cuda {

struct AffineScheme {
  using Mapping = quantization::Mapping;
  static constexpr bool kNeedsRange = true;

  // Where the CPU refuses a block, its scale is NaN.
  template <class Real>
  ANYWHERE BlockParameters Choose(Real least, Real greatest) const {
    const Real low = float_offset ? least : Least<Real>(least, 0);
    const Real high = float_offset ? greatest : Greatest<Real>(greatest, 0);
    const auto steps = static_cast<Real>(max - min);
    const Real exact = mapping == Mapping::kSymmetric    ? Greatest(-low, high) / (steps / 2)
                       : mapping == Mapping::kNoClipping ? Greatest(low / min, high / max)
                                                         : (high - low) / steps;
    BlockParameters block{Greatest(static_cast<float>(exact), eps), (max + min + 1) / 2};
    if (!FitsFloat32(least) || !FitsFloat32(greatest) || !FitsFloat32(block.scale)) {
      block.scale = FloatOf(kQuietNan);
    } else if (float_offset) {
      block.offset = static_cast<float>(low + Real{8} * block.scale);
    } else if (mapping == Mapping::kAsymmetric) {
      block.zero = Least(min - static_cast<int32_t>(std::rint(low / block.scale)), max);
    }
    return block;
  }

  // A byte for each code, the first lowest.
  template <int kCount>
  ANYWHERE uint64_t Encode(const float (&x)[kCount], BlockParameters block) const {
    uint64_t codes = 0;
    if (float_offset) {
      const float origin = block.offset - 8 * block.scale;
      for (int i = 0; i < kCount; ++i) codes |= uint64_t{Round((x[i] - origin) / block.scale, 0, 8)} << 8 * i;
    } else {
      const float reciprocal = 1 / block.scale;
      for (int i = 0; i < kCount; ++i) codes |= uint64_t{Round(x[i] * reciprocal, block.zero, 0)} << 8 * i;
    }
    return codes;
  }

  ANYWHERE uint32_t EncodeWide(double x, BlockParameters block) const {
    const double scale = block.scale;
    if (float_offset) return Round(NarrowToOdd((x - (block.offset - 8 * scale)) / scale), 0, 8);
    return Round(NarrowToOdd(x / scale), block.zero, 0);
  }

  // `code` has `bits` bits.
  ANYWHERE float Decode(uint32_t code, BlockParameters block) const {
    const uint32_t sign = min < 0 ? 1 << (bits - 1) : 0;
    const auto steps =
        static_cast<float>(static_cast<int32_t>((code ^ sign) - sign - (float_offset ? 8 : block.zero)));
    const float scaled = WithNanOfCpu(steps * block.scale, steps, block.scale);
    return float_offset ? WithNanOfCpu(scaled + block.offset, scaled, block.offset) : scaled;
  }

  // Adding 1.5 * 2^23 leaves the nearest integer in the last places.
  ANYWHERE uint32_t Round(float steps, int32_t zero, float for_nan) const {
    const float number = std::isnan(steps) ? for_nan : steps;
    const float bounded =
        std::fmin(std::fmax(number, static_cast<float>(min - zero)), static_cast<float>(max - zero));
    return (BitsOf(bounded + 0x1.8p23F) + zero) & 0xff;
  }

  int bits;
  int min;
  int max;
  bool float_offset;
  Mapping mapping = Mapping::kSymmetric;
  float eps = 0;
};

}  // namespace bundled::cuda
