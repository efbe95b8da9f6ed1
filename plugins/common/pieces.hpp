// Cutting element-wise work into pieces that stay in the cache, and spreading them over threads.
#pragma once

#include <algorithm>
#include <lazyplug/context.hpp>
#include <memory>
#include <new>

#include "common/layout.hpp"

namespace bundled {

using lazyplug::Context;

// In elements. A thread is not worth waking for less than kTask.
inline constexpr size_t kPiece = 4096;
inline constexpr size_t kTask = 32 * kPiece;

// Uninitialised, and aligned to a cache line.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count) : data_(new(kAlignment) T[count]) {}
  T* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Free {
    void operator()(T* data) const { ::operator delete[](data, kAlignment); }
  };
  std::unique_ptr<T, Free> data_;
};

// Calls visit(begin, count) with count <= kPiece. The pieces are the same for every number of threads.
template <class Visit>
void ForEachPiece(Context context, size_t count, const Visit& visit) {
  context.ParallelFor(count, kTask, [&](size_t begin, size_t end) {
    for (; begin < end; begin += kPiece) visit(begin, std::min(kPiece, end - begin));
  });
}

}  // namespace bundled
