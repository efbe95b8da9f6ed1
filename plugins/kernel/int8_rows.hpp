// The rows of the matrix a of an integer product: int8 as given, or floats that are quantized on the way.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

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

// Calls take(row, write) for each row, on any threads; write(bytes) stores the row's codes.
template <class Take>
void ReadInt8Rows(Context context, const Tensor& a, float* row_scales, const Take& take) {
  const size_t depth = ColumnCount(a.shape());
  const size_t grain = DivideUp(kTask, depth + 1);
  if (a.dtype() == lazyplug::kInt8) {
    const Input<uint8_t> input(context, a);
    return context.ParallelFor(RowCount(a.shape()), grain, [&](size_t row, size_t end) {
      for (; row < end; ++row) {
        take(row, [&](uint8_t* bytes) {
          const uint8_t* given = input.Read(row * depth, depth, bytes);
          if (given != bytes) std::copy_n(given, depth, bytes);
        });
      }
    });
  }
  const FloatInput input(context, a, "a");
  context.ParallelFor(RowCount(a.shape()), grain, [&](size_t row, size_t end) {
    const Buffer<float> buffer(depth);
    for (; row < end; ++row) {
      take(row, [&](uint8_t* bytes) {
        row_scales[row] = QuantizeRow(input.ReadAhead(row * depth, depth, buffer.data()), depth, bytes);
      });
    }
  });
}

}  // namespace bundled::kernel
