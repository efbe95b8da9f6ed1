#include <lazyplug/plugin.hpp>

#include "common/sqnr.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {
namespace {

double Sqnr(Context context, const Tensor& reference, const Tensor& actual) {
  return MeasureEnergies(context, reference, actual).Decibels();
}

}  // namespace
}  // namespace bundled::quantization

LAZYPLUG_PLUGIN(quantization, "1.0.0", plugin) {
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
}
