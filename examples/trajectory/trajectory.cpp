#include <algorithm>
#include <lazyplug/plugin.hpp>
#include <stdexcept>

namespace {

using lazyplug::MutableTensor;
using lazyplug::Tensor;

constexpr size_t kRowsPerTask = 16;

// Both passes over a row find it in the cache, and X never exists in memory.
double StepRow(double* errors, const double* noise, const double* h, size_t d, double alpha) {
  double loss = 0;
#pragma omp simd reduction(+ : loss)
  for (size_t i = 0; i < d; ++i) loss += errors[i] * (h[i] * noise[i]);
#pragma omp simd
  for (size_t i = 0; i < d; ++i) errors[i] -= alpha * (h[i] * noise[i]) * loss;
  return loss;
}

bool Overlap(const Tensor& a, const Tensor& b) {
  return std::less()(a.data<double>(), b.data<double>() + b.size()) &&
         std::less()(b.data<double>(), a.data<double>() + a.size());
}

// The host has checked the dtypes, and that `errors` is writable. Shapes are the plugin's business.
Tensor Step(lazyplug::Context context, const MutableTensor& errors, const Tensor& noise, const Tensor& h,
            double alpha) {
  if (errors.ndim() != 2 || !std::ranges::equal(errors.shape(), noise.shape()) || h.ndim() != 1 ||
      h.shape()[0] != errors.shape()[1]) {
    throw std::invalid_argument("errors and noise must have shape [B, d], and h shape [d]");
  }
  if (!errors.contiguous() || !noise.contiguous() || !h.contiguous()) {
    throw std::invalid_argument("the arrays must be contiguous");
  }
  if (Overlap(errors, noise) || Overlap(errors, h)) {
    throw std::invalid_argument("errors must not share memory with noise or h");
  }
  const auto d = static_cast<size_t>(h.size());
  MutableTensor loss = context.NewTensor(lazyplug::kFloat64, {errors.shape()[0]});
  context.ParallelFor(static_cast<size_t>(loss.size()), kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      loss.data<double>()[row] = StepRow(errors.data<double>() + row * d, noise.data<double>() + row * d,
                                         h.data<double>(), d, alpha);
    }
  });
  return loss;
}

}  // namespace

LAZYPLUG_PLUGIN(trajectory, "1.0.0", plugin) { plugin.Export<Step>("step"); }
