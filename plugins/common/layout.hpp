// Where a tensor's elements lie. Indices are flat: they count elements in row-major order.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <lazyplug/tensor.hpp>
#include <utility>
#include <vector>

#include "common/errors.hpp"

namespace bundled {

using lazyplug::MutableTensor;
using lazyplug::Tensor;

constexpr size_t DivideUp(size_t count, size_t unit) { return (count + unit - 1) / unit; }
constexpr size_t RoundUp(size_t count, size_t unit) { return DivideUp(count, unit) * unit; }

inline bool SameShape(Shape a, Shape b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

// Any shape is a matrix: its last axis gives the columns, and the others the rows.
inline size_t ColumnCount(Shape shape) { return shape.empty() ? 1 : shape.back(); }
inline Shape LeadingAxes(Shape shape) { return shape.first(shape.empty() ? 0 : shape.size() - 1); }
inline size_t RowCount(Shape shape) {
  size_t rows = 1;
  for (int64_t extent : LeadingAxes(shape)) rows *= extent;
  return rows;
}
inline std::vector<int64_t> WithColumns(Shape shape, size_t columns) {
  std::vector<int64_t> changed(shape.begin(), shape.end());
  if (!changed.empty()) changed.back() = static_cast<int64_t>(columns);
  return changed;
}

// A view, which borrows the matrix's memory.
inline Tensor Transposed(const Tensor& matrix) {
  return Tensor::View(matrix.data(), matrix.dtype(), {matrix.shape()[1], matrix.shape()[0]},
                      {matrix.strides()[1], matrix.strides()[0]});
}

// How many elements past the first one this one lies.
inline int64_t OffsetOf(const Tensor& tensor, size_t index) {
  int64_t offset = 0;
  for (size_t axis = tensor.ndim(); axis-- > 0 && index != 0; index /= tensor.shape()[axis]) {
    offset += static_cast<int64_t>(index % tensor.shape()[axis]) * tensor.strides()[axis];
  }
  return offset;
}

// Cuts [begin, begin + count) at multiples of `period`, and calls
// visit(which period, elements before this run, length).
template <class Visit>
[[gnu::always_inline]] inline void ForEachRun(size_t begin, size_t count, size_t period, const Visit& visit) {
  if (count == 0) return;
  size_t which = begin / period;
  size_t room = period - begin % period;
  for (size_t done = 0; done < count; room = period) {
    const size_t length = std::min(room, count - done);
    visit(which++, done, length);
    done += length;
  }
}

// Calls visit(offset, stride, elements before this strip, length) for each stretch along the last axis.
template <class Visit>
void ForEachStrip(const Tensor& tensor, size_t begin, size_t count, const Visit& visit) {
  const int64_t stride = tensor.ndim() == 0 ? 1 : tensor.strides().back();
  ForEachRun(begin, count, ColumnCount(tensor.shape()), [&](size_t, size_t done, size_t length) {
    visit(OffsetOf(tensor, begin + done), stride, done, length);
  });
}

// The addresses from a tensor's lowest byte to past its highest.
struct Extent {
  explicit Extent(const Tensor& tensor) {
    if (tensor.size() == 0) return;
    const auto item = static_cast<int64_t>(tensor.dtype().size());
    begin = reinterpret_cast<uintptr_t>(tensor.data());
    end = begin + item;
    for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
      const int64_t reach = (tensor.shape()[axis] - 1) * tensor.strides()[axis] * item;
      (reach < 0 ? begin : end) += reach;
    }
  }
  bool Overlaps(const Extent& other) const { return begin < other.end && other.begin < end; }

  uintptr_t begin = 0;
  uintptr_t end = 0;
};

// Whether two elements may share an address: some axis steps by less than the finer ones span together.
inline bool OverlapsItself(const Tensor& tensor) {
  if (tensor.contiguous()) return false;
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    const int64_t step = std::abs(tensor.strides()[axis]);
    int64_t spanned = 0;
    for (size_t other = 0; other < tensor.ndim(); ++other) {
      const int64_t finer = std::abs(tensor.strides()[other]);
      if (other != axis && finer <= step) spanned += (tensor.shape()[other] - 1) * finer;
    }
    if (tensor.shape()[axis] > 1 && step <= spanned) return true;
  }
  return false;
}

}  // namespace bundled
