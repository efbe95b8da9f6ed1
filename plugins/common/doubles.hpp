// float64 input for the quantizers. Going through the nearest float32 would round twice, so they scale in
// float64, and hand the float32 encoders a value that rounds as the exact one does.
#pragma once

#include <cmath>
#include <limits>

#include "common/blocks.hpp"
#include "common/simd.hpp"

namespace bundled {

// Stores adjust(tag, values) rounded to odd: cut off at 24 bits, with the last one set if anything was lost.
// Such a number is on a tie of a coarser format only if the exact one is.
template <class Adjust>
HWY_INLINE void NarrowToOdd(const double* values, size_t count, float* to, const Adjust& adjust) {
  ForEachVector<double>(count, [=](auto d, size_t i) {
    const hn::RebindToUnsigned<decltype(d)> du;
    const hn::Rebind<float, decltype(d)> df;
    const auto lost = hn::Set(du, (uint64_t{1} << 29) - 1);
    const auto bits = hn::BitCast(du, adjust(d, hn::LoadU(d, values + i)));
    const auto odd = hn::AndNot(lost, hn::Or(bits, hn::Add(hn::And(bits, lost), lost)));
    hn::StoreU(hn::DemoteTo(df, hn::BitCast(d, odd)), df, to + i);
  });
}

struct DoubleRange {
  void Include(const double* values, size_t count) {
    const hn::ScalableTag<double> d;
    size_t i = 0;
    if (count >= hn::Lanes(d)) {
      auto low = hn::Set(d, least);
      auto high = hn::Set(d, greatest);
      auto zeros = hn::Zero(d);  // NaN once a value was not finite
      for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
        const auto x = hn::LoadU(d, values + i);
        low = hn::Min(low, x);
        high = hn::Max(high, x);
        zeros = hn::Or(zeros, hn::Sub(x, x));
      }
      least = hn::GetLane(hn::MinOfLanes(d, low));
      greatest = hn::GetLane(hn::MaxOfLanes(d, high));
      finite = finite && hn::AllTrue(d, hn::Eq(zeros, hn::Zero(d)));
    }
    for (; i < count; ++i) {
      least = std::min(least, values[i]);
      greatest = std::max(greatest, values[i]);
      finite = finite && std::isfinite(values[i]);
    }
  }

  double magnitude() const { return std::max(-least, greatest); }
  // Scales and dequantized values are float32.
  bool fits_float32() const { return finite && magnitude() <= std::numeric_limits<float>::max(); }

  void RequireFloat32(const Blocks& blocks, size_t block, const char* name) const {
    if (fits_float32()) return;
    RefuseBlock(blocks, block, name,
                finite ? "holds a number too large for float32, so it has no scale" : kNotFinite);
  }

  double least = std::numeric_limits<double>::infinity();
  double greatest = -std::numeric_limits<double>::infinity();
  bool finite = true;
};

}  // namespace bundled
