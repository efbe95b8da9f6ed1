#include <lazyplug/plugin.hpp>

#include "common/sqnr.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {
namespace {

// Slow, but long double has the range for the square of any float64.
double WideSqnr(Context context, const Tensor& reference, const Tensor& actual) {
  using sqnr_detail::kStretch;
  const sqnr_detail::DoubleInput inputs[] = {{context, reference, "reference"}, {context, actual, "actual"}};
  const size_t size = reference.size();
  long double signal = 0;
  long double noise = 0;
  double buffers[2][kStretch];
  for (size_t begin = 0; begin < size; begin += kStretch) {
    const size_t count = std::min(kStretch, size - begin);
    const double* wanted = inputs[0].Read(begin, count, buffers[0]);
    const double* got = inputs[1].Read(begin, count, buffers[1]);
    for (size_t i = 0; i < count; ++i) {
      const long double value = wanted[i];
      signal += value * value;
      noise += (value - got[i]) * (value - got[i]);
    }
  }
  return static_cast<double>(10 * (std::log10(signal) - std::log10(noise)));
}

double Sqnr(Context context, const Tensor& reference, const Tensor& actual) {
  const Energies sums = MeasureEnergies(context, reference, actual);
  const bool has_doubles = reference.dtype() == lazyplug::kFloat64 || actual.dtype() == lazyplug::kFloat64;
  const bool in_range = std::isnormal(sums.signal) && std::isnormal(sums.noise);
  return has_doubles && !in_range ? WideSqnr(context, reference, actual) : sums.Decibels();
}

}  // namespace
}  // namespace bundled::quantization

LAZYPLUG_PLUGIN(quantization, "1.1.0", plugin) {
  using namespace bundled::quantization;
  plugin.State<bundled::KernelImports>();
  plugin.Export<Quantize>("quantize");
  plugin.Export<Dequantize>("dequantize");
  plugin.Export<ChooseParams>("choose_params");
  plugin.Export<QuantizeWith>("quantize_with");
  plugin.Export<Pack>("pack");
  plugin.Export<Unpack>("unpack");
  plugin.Export<Sqnr>("sqnr");
  plugin.Export<Linear>("linear");
  plugin.Export<Prepare>("prepare");
  plugin.Export<Forward>("forward");
  plugin.Export<Save>("save");
  plugin.Export<Load>("load");
}
