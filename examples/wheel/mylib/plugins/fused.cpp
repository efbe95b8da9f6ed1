#include <cmath>
#include <lazyplug/plugin.hpp>
#include <stdexcept>

namespace {

using lazyplug::Tensor;

// The host has already checked the dtypes against the manifest.
Tensor RmsNorm(lazyplug::Context context, const Tensor& x, const Tensor& weight, double eps) {
  if (x.ndim() != 2 || weight.ndim() != 1 || weight.shape()[0] != x.shape()[1]) {
    throw std::invalid_argument("x must have shape [rows, n] and weight shape [n]");
  }
  const int64_t rows = x.shape()[0];
  const int64_t n = x.shape()[1];
  const int64_t step = x.strides()[1];
  lazyplug::MutableTensor result = context.NewTensor(lazyplug::kFloat32, x.shape());
  for (int64_t row = 0; row < rows; ++row) {
    const float* in = x.data<float>() + row * x.strides()[0];
    float* out = result.data<float>() + row * n;
    double squares = 0;
    for (int64_t i = 0; i < n; ++i) squares += static_cast<double>(in[i * step]) * in[i * step];
    const auto scale = static_cast<float>(1 / std::sqrt(squares / static_cast<double>(n) + eps));
    for (int64_t i = 0; i < n; ++i)
      out[i] = in[i * step] * scale * weight.data<float>()[i * weight.strides()[0]];
  }
  return result;
}

}  // namespace

LAZYPLUG_PLUGIN(fused, "1.0.0", plugin) { plugin.Export<RmsNorm>("rms_norm"); }
