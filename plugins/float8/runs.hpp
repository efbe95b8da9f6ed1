// Converting runs of consecutive elements. The format is copied, so that it stays in registers.
#pragma once

#include "common/doubles.hpp"
#include "common/input.hpp"
#include "common/minifloat.hpp"
#include "common/simd.hpp"

namespace bundled::float8 {

// What a run's values go through before encoding, or after decoding.
enum class Scaling { kNone, kMultiply, kDivide };

template <Scaling kScaling, class D>
HWY_INLINE auto Scaled(D d, hn::Vec<D> values, float scale) {
  if constexpr (kScaling == Scaling::kMultiply) return hn::Mul(values, hn::Set(d, scale));
  if constexpr (kScaling == Scaling::kDivide) return hn::Div(values, hn::Set(d, scale));
  return values;
}

template <Scaling kScaling>
HWY_INLINE void EncodeRun(Stream values, size_t count, float scale, Minifloat format, bool saturate,
                          uint8_t* codes) {
  ForEachVector(count, [=](auto d, size_t i) {
    const auto scaled = Scaled<kScaling>(d, values.Load(d, i), scale);
    StoreBytes(EncodeLanes(d, scaled, format, saturate), d, codes + i);
  });
}

// At most kPiece values, which are scaled in float64.
template <Scaling kScaling>
void EncodeRun(const double* values, size_t count, float scale, Minifloat format, bool saturate,
               uint8_t* codes) {
  alignas(64) float narrow[kPiece];
  NarrowToOdd(values, count, narrow, [=](auto d, auto wide) { return Scaled<kScaling>(d, wide, scale); });
  EncodeRun<Scaling::kNone>(Stream::AtHand(narrow), count, 1, format, saturate, codes);
}

template <Scaling kScaling>
HWY_INLINE void DecodeRun(const uint8_t* codes, size_t count, float scale, Minifloat format, float* values) {
  ForEachVector(count, [=](auto d, size_t i) {
    hn::StoreU(Scaled<kScaling>(d, DecodeLanes(d, LoadBytes(d, codes + i), format), scale), d, values + i);
  });
}

}  // namespace bundled::float8
