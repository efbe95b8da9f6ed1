#include <bit>
#include <complex>
#include <lazyplug/plugin.hpp>
#include <numbers>
#include <stdexcept>
#include <vector>

namespace {

// Transforms every `stride`th sample, by joining the transforms of the even and the odd ones.
void Transform(const double* samples, size_t stride, size_t count, std::complex<double>* out) {
  if (count == 1) {
    *out = *samples;
    return;
  }
  const size_t half = count / 2;
  Transform(samples, stride * 2, half, out);
  Transform(samples + stride, stride * 2, half, out + half);
  for (size_t k = 0; k < half; ++k) {
    const double angle = -std::numbers::pi * static_cast<double>(k) / static_cast<double>(half);
    const std::complex<double> odd = out[half + k] * std::polar(1.0, angle);
    out[half + k] = out[k] - odd;
    out[k] += odd;
  }
}

std::vector<double> Spectrum(const std::vector<double>& samples) {
  if (!std::has_single_bit(samples.size())) throw std::invalid_argument("the length is not a power of two");
  std::vector<std::complex<double>> waves(samples.size());
  Transform(samples.data(), 1, samples.size(), waves.data());
  std::vector<double> strengths(samples.size() / 2 + 1);
  for (size_t k = 0; k < strengths.size(); ++k) strengths[k] = std::abs(waves[k]);
  return strengths;
}

}  // namespace

LAZYPLUG_PLUGIN(radix2, "1.0.0", plugin) { plugin.Export<Spectrum>("spectrum"); }
