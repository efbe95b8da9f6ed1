#include "runtime/isolation/tensor_copy.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace lazyplug::isolation {
namespace {

struct Axis {
  size_t step;  // in bytes
  size_t extent;
};

void CopyRuns(std::span<const Axis> axes, size_t run, const char* from, char* to) {
  if (axes.empty()) return static_cast<void>(std::memcpy(to, from, run));
  const Axis outer = axes.back();
  for (size_t i = 0; i < outer.extent; ++i)
    CopyRuns(axes.first(axes.size() - 1), run, from + i * outer.step, to + i * outer.step);
}

}  // namespace

std::optional<Reach> ReachOf(const lazyplug_tensor& tensor) {
  constexpr int64_t kFarthest = int64_t{1} << 62;
  if (std::count(tensor.shape, tensor.shape + tensor.ndim, 0) > 0) return Reach();
  const int64_t element = tensor.dtype.bits / 8;
  int64_t before = 0, size = element;
  for (int32_t axis = 0; axis < tensor.ndim; ++axis) {
    int64_t span = 0;
    if (__builtin_mul_overflow(tensor.shape[axis] - 1, tensor.strides[axis], &span) ||
        __builtin_mul_overflow(span, element, &span) || span < -kFarthest ||
        std::abs(span) > kFarthest - size)
      return std::nullopt;
    size += std::abs(span);
    before -= std::min<int64_t>(span, 0);
  }
  return Reach{static_cast<size_t>(before), static_cast<size_t>(size)};
}

void CopyElements(const lazyplug_tensor& layout, const char* from, char* to, Gaps gaps) {
  const Reach reach = ReachOf(layout).value_or(Reach());
  if (reach.size == 0) return;
  size_t run = layout.dtype.bits / 8U, bytes = run;
  std::vector<Axis> axes;
  for (int32_t axis = 0; axis < layout.ndim; ++axis) {
    if (layout.shape[axis] == 1 || layout.strides[axis] == 0) continue;
    axes.push_back(
        {static_cast<size_t>(std::abs(layout.strides[axis])) * run, static_cast<size_t>(layout.shape[axis])});
    bytes *= axes.back().extent;
  }
  if (gaps == Gaps::kMayBeCopied && bytes >= reach.size / 4) axes.clear(), run = reach.size;
  std::ranges::sort(axes, {}, &Axis::step);
  std::span<const Axis> outer = axes;
  for (; !outer.empty() && outer[0].step == run; outer = outer.subspan(1)) run *= outer[0].extent;
  CopyRuns(outer, run, from - reach.before, to - reach.before);
}

}  // namespace lazyplug::isolation
