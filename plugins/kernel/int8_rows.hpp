// The rows of the matrix a of an integer product: int8 as given, or floats that are quantized on the way.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "common/block_scan.hpp"
#include "common/product_limits.hpp"
#include "common/rounding.hpp"

namespace bundled::kernel {

// As the quantization plugin does for an int8 layer. Returns the scale, which is NaN if there is none.
inline float QuantizeRow(Stream values, size_t count, uint8_t* codes) {
  float least = 0;
  float amax = 0;
  if (count > 0) block_scan::MeasureBlocks<Measure::kMagnitude>(values.values, count, 1, &least, &amax);
  if (!std::isfinite(amax)) {
    std::fill_n(codes, count, 0);
    return std::numeric_limits<float>::quiet_NaN();
  }
  const float scale = std::max(amax / 127.5F, kInt8LinearEps);
  ForEachVector(count, [=, reciprocal = 1 / scale](auto d, size_t i) {
    const hn::Rebind<int8_t, decltype(d)> bytes;
    const auto code = RoundToInt(d, hn::Mul(values.Load(d, i), hn::Set(d, reciprocal)));
    hn::StoreU(hn::DemoteTo(bytes, code), bytes, reinterpret_cast<int8_t*>(codes) + i);  // it saturates
  });
  return scale;
}

// Reads one row at a time, on any thread.
class Int8Rows {
 public:
  // `scales` gets one for each row of floats.
  Int8Rows(Context context, const Tensor& a, float* scales)
      : depth_(ColumnCount(a.shape())), scales_(scales) {
    if (a.dtype() == lazyplug::kInt8) {
      codes_.emplace(context, a);
    } else {
      floats_.emplace(context, a, "a");
    }
  }

  Buffer<float> NewScratch() const { return Buffer<float>(floats_ ? depth_ : 0); }

  void Read(size_t row, const Buffer<float>& scratch, uint8_t* to) const {
    if (floats_) {
      scales_[row] = QuantizeRow(floats_->ReadAhead(row * depth_, depth_, scratch.data()), depth_, to);
    } else if (codes_) {
      const uint8_t* given = codes_->Read(row * depth_, depth_, to);
      if (given != to) std::copy_n(given, depth_, to);
    }
  }

 private:
  size_t depth_;
  float* scales_;
  std::optional<Input<uint8_t>> codes_;
  std::optional<FloatInput> floats_;
};

}  // namespace bundled::kernel
