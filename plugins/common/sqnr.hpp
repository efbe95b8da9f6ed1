// Signal to quantization noise ratio.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "common/input.hpp"
#include "common/pieces.hpp"

namespace bundled {

// Sums of squares, in float64.
struct Energies {
  Energies& operator+=(const Energies& other) {
    signal += other.signal;
    noise += other.noise;
    return *this;
  }
  double Decibels() const { return 10 * (std::log10(signal) - std::log10(noise)); }

  double signal = 0;
  double noise = 0;
};

namespace sqnr_detail {

inline constexpr size_t kStretch = 1024;

class DoubleInput {
 public:
  DoubleInput(Context context, const Tensor& tensor, const char* name) : doubles_(tensor) {
    if (tensor.dtype() == lazyplug::kFloat64) return;
    if (!IsFloat(tensor.dtype())) {
      RefuseType({name, " must hold floats, not ", tensor.dtype(), "; if these are codes, dequantize them"});
    }
    floats_.emplace(context, tensor, name);
  }

  const double* Read(size_t begin, size_t count, double (&buffer)[kStretch]) const {
    if (!floats_) return doubles_.Read(begin, count, buffer);
    float narrow[kStretch];
    const Stream values = floats_->ReadAhead(begin, count, narrow);
    const hn::ScalableTag<double> d;
    size_t i = 0;
    for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
      hn::StoreU(hn::PromoteTo(d, values.Load(hn::Rebind<float, decltype(d)>(), i)), d, buffer + i);
    }
    std::copy(values.values + i, values.values + count, buffer + i);
    return buffer;
  }

 private:
  Input<double> doubles_;
  std::optional<FloatInput> floats_;
};

inline Energies Sum(const double* reference, const double* actual, size_t count) {
  const hn::ScalableTag<double> d;
  auto signal = hn::Zero(d);
  auto noise = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto wanted = hn::LoadU(d, reference + i);
    const auto error = hn::Sub(wanted, hn::LoadU(d, actual + i));
    signal = hn::MulAdd(wanted, wanted, signal);
    noise = hn::MulAdd(error, error, noise);
  }
  Energies sums{hn::GetLane(hn::SumOfLanes(d, signal)), hn::GetLane(hn::SumOfLanes(d, noise))};
  for (; i < count; ++i) {
    const double error = reference[i] - actual[i];
    sums += {reference[i] * reference[i], error * error};
  }
  return sums;
}

}  // namespace sqnr_detail

inline Energies MeasureEnergies(Context context, const Tensor& reference, const Tensor& actual) {
  using namespace sqnr_detail;
  const DoubleInput wanted(context, reference, "reference");
  const DoubleInput got(context, actual, "actual");
  if (!SameShape(reference.shape(), actual.shape())) {
    Refuse({"reference and actual must have one shape, not ", reference.shape(), " and ", actual.shape()});
  }
  // One sum per task, added up in order, so that the thread count changes nothing.
  std::vector<Energies> by_task(DivideUp(reference.size(), kTask));
  context.ParallelFor(reference.size(), kTask, [&](size_t begin, size_t end) {
    alignas(64) double buffers[2][kStretch];
    for (; begin < end; begin += kStretch) {
      const size_t count = std::min(kStretch, end - begin);
      by_task[begin / kTask] +=
          Sum(wanted.Read(begin, count, buffers[0]), got.Read(begin, count, buffers[1]), count);
    }
  });
  Energies total;
  for (const Energies& part : by_task) total += part;
  return total;
}

}  // namespace bundled
