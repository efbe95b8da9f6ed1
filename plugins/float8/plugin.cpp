#include <lazyplug/plugin.hpp>

#include "common/kernel_imports.hpp"
#include "common/minifloat.hpp"
#include "float8/functions.hpp"

namespace bundled::float8 {
namespace {

// `a` is decoded here. `b`, usually much the larger, goes to the kernel as it is.
Tensor ScaledMm(Context context, const Tensor& a, const Tensor& b, const Tensor& scale_a,
                const Tensor& scale_b, std::string_view format, OptionalText format_b,
                const OptionalTensor& bias, const Out& out) {
  RequireDType(a, "a", lazyplug::kUint8);
  RequireDType(b, "b", lazyplug::kUint8);
  if (format_b) ParseFloat8(*format_b, "format_b");
  RequireApart(out, {{"a", a}});
  const Tensor decoded = Decode(context, a, format, std::nullopt);
  const auto& kernel = context.state<KernelImports>();
  return kernel.scaled_mm(decoded, b, scale_a, scale_b, format_b.value_or(format), bias, out).value();
}

}  // namespace
}  // namespace bundled::float8

LAZYPLUG_PLUGIN(float8, "1.1.0", plugin) {
  using namespace bundled::float8;
  plugin.State<bundled::KernelImports>();
  plugin.Export<Encode>("encode");
  plugin.Export<Decode>("decode");
  plugin.Export<Quantize>("quantize");
  plugin.Export<Dequantize>("dequantize");
  plugin.Export<AmaxToScale>("amax_to_scale");
  plugin.Export<MxQuantize>("mx_quantize");
  plugin.Export<MxDequantize>("mx_dequantize");
  plugin.Export<ScaledMm>("scaled_mm");
}
