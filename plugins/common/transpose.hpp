// Reading a transposed view in row-major order would miss the cache at every element, so a large one is
// copied first, tile by tile.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "common/layout.hpp"
#include "common/pieces.hpp"

namespace bundled {

template <class T>
[[gnu::noinline]] void CopyByTiles(Context context, const Tensor& from, T* to) {
  constexpr size_t kTile = 64;
  const size_t rows = RowCount(from.shape());
  const size_t columns = ColumnCount(from.shape());
  const int64_t stride = from.strides().back();
  context.ParallelFor(rows, RoundUp(DivideUp(kTask, columns), kTile), [&](size_t first, size_t end) {
    for (; first < end; first += kTile) {
      const size_t height = std::min(kTile, end - first);
      const T* starts[kTile];
      for (size_t row = 0; row < height; ++row)
        starts[row] = from.data<T>() + OffsetOf(from, (first + row) * columns);
      for (size_t left = 0; left < columns; left += kTile) {
        const size_t width = std::min(kTile, columns - left);
        // Both sides are gone through in their own order, since strides of powers of two share cache sets.
        T tile[kTile][kTile];
        for (size_t column = 0; column < width; ++column) {
          const int64_t offset = static_cast<int64_t>(left + column) * stride;
          for (size_t row = 0; row < height; ++row) tile[row][column] = starts[row][offset];
        }
        for (size_t row = 0; row < height; ++row)
          std::copy_n(tile[row], width, to + (first + row) * columns + left);
      }
    }
  });
}

// The same values, in an order that is cheap to read by rows.
inline Tensor Untransposed(Context context, const Tensor& tensor) {
  const size_t axes = tensor.ndim();
  const size_t item = tensor.dtype().size();
  if (axes < 2 || static_cast<size_t>(tensor.size()) < kTask || item > sizeof(uint32_t) ||
      tensor.contiguous())
    return tensor;
  const int64_t row_step = std::abs(tensor.strides()[axes - 2]);
  if (row_step == 0 || row_step >= std::abs(tensor.strides()[axes - 1])) return tensor;
  MutableTensor copy = context.NewTensor(tensor.dtype(), tensor.shape());
  if (item == 1) {
    CopyByTiles(context, tensor, copy.data<uint8_t>());
  } else if (item == 2) {
    CopyByTiles(context, tensor, copy.data<uint16_t>());
  } else {
    CopyByTiles(context, tensor, copy.data<uint32_t>());
  }
  return copy;
}

}  // namespace bundled
