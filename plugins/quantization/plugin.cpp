#include <lazyplug/plugin.hpp>

#include "common/sqnr.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {
namespace {

// Kept in units of the greatest square, which a float64 may not hold. On Apple silicon no type does.
class SumOfSquares {
 public:
  void Add(double value, double times = 1) {
    const double size = std::abs(value);
    if (size > unit_) sum_ *= (unit_ / size) * (unit_ / size), unit_ = size;
    sum_ += size == unit_ ? times : times * (size / unit_) * (size / unit_);
  }
  double Log10() const { return 2 * std::log10(unit_) + std::log10(sum_); }

 private:
  double unit_ = 0;
  double sum_ = 0;
};

// Slow, but for float64 of any size.
double WideSqnr(Context context, const Tensor& reference, const Tensor& actual) {
  using sqnr_detail::kStretch;
  const sqnr_detail::DoubleInput inputs[] = {{context, reference, "reference"}, {context, actual, "actual"}};
  const size_t size = reference.size();
  SumOfSquares signal, noise;
  double buffers[2][kStretch];
  for (size_t begin = 0; begin < size; begin += kStretch) {
    const size_t count = std::min(kStretch, size - begin);
    const double* wanted = inputs[0].Read(begin, count, buffers[0]);
    const double* got = inputs[1].Read(begin, count, buffers[1]);
    for (size_t i = 0; i < count; ++i) {
      signal.Add(wanted[i]);
      const double error = wanted[i] - got[i];
      std::isinf(error) ? noise.Add(wanted[i] / 2 - got[i] / 2, 4) : noise.Add(error);
    }
  }
  return 10 * (signal.Log10() - noise.Log10());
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
