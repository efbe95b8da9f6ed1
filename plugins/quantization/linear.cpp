// Linear layers with quantized weights. The products are the kernel plugin's, which loads at the first one.

#include "common/packed_layer.hpp"
#include "quantization/affine.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {
namespace {

std::pair<Tensor, Tensor> QuantizeInt8Rows(Context context, const Tensor& x, const char* name) {
  const Parameters parameters(context, CodeType::Parse("int8"), Blocks::PerRow(x.shape()));
  return {QuantizeInto(context, x, name, Mapping::kSymmetric, kInt8LinearEps, parameters), parameters.scale};
}

PackedLayer QuantizeLayer(Context context, const Tensor& weight, const OptionalTensor& bias,
                          std::string_view name, int64_t group_size) {
  const auto scheme = static_cast<Scheme>(
      1 + Choose("scheme", name, {"int8_dynamic", "int8_weight_only", "int4_weight_only"}));
  const OptionalTensor own_bias = CopyBias(context, weight, bias);
  LayerFormat format{scheme, weight.shape()[0], weight.shape()[1], 0, bias.has_value()};
  const auto& kernel = context.state<KernelImports>();
  if (scheme == Scheme::kInt8Dynamic) CheckExactDepth(format.features);
  if (scheme == Scheme::kInt4WeightOnly) {
    CheckInt4GroupSize(group_size);
    format.group_size = group_size;
    const Parameters parameters(context, CodeType::Parse("offset_uint4"),
                                Blocks::PerGroup(weight.shape(), group_size));
    const Tensor codes =
        QuantizeInto(context, weight, "weight", Mapping::kAsymmetric, kOffsetEps, parameters);
    return {context, kernel, format, {codes, parameters.scale, parameters.zero_point}, own_bias};
  }
  if (group_size != kDefaultGroupSize) {
    Refuse({"group_size=", group_size, " would be ignored with scheme='", name,
            "'; only 'int4_weight_only' has groups"});
  }
  const auto [codes, scales] = QuantizeInt8Rows(context, weight, "weight");
  return {context, kernel, format, {codes, scales}, own_bias};
}

struct Layer {
  static constexpr char kHandleName[] = "quantization.Layer";
  static constexpr char kHandleCall[] = "forward";

  Tensor Apply(Context context, const Tensor& x, const Out& out) const {
    CheckActivations(x, "x", packed.format().features);
    RequireApart(out, {{"x", x}});
    const auto& kernel = context.state<KernelImports>();
    if (packed.format().scheme != Scheme::kInt8Dynamic) return packed.Multiply(kernel, x, {}, out);
    const auto [codes, scales] = QuantizeInt8Rows(context, x, "x");
    return packed.Multiply(kernel, codes, scales, out);
  }

  PackedLayer packed;
};

}  // namespace

Tensor Linear(Context context, const Tensor& x, const Tensor& weight, const OptionalTensor& bias,
              std::string_view scheme, int64_t group_size) {
  return Layer{QuantizeLayer(context, weight, bias, scheme, group_size)}.Apply(context, x, std::nullopt);
}

Handle Prepare(Context context, const Tensor& weight, const OptionalTensor& bias, std::string_view scheme,
               int64_t group_size) {
  return context.NewHandle<Layer>(Layer{QuantizeLayer(context, weight, bias, scheme, group_size)});
}

std::vector<Tensor> Save(Context context, const Handle& layer) {
  return layer.As<Layer>().packed.Save(context, context.state<KernelImports>());
}

Handle Load(Context context, const std::vector<Tensor>& saved) {
  return context.NewHandle<Layer>(Layer{PackedLayer::Load(context, context.state<KernelImports>(), saved)});
}

Tensor Forward(Context context, const Handle& layer, const Tensor& x, const Out& out) {
  return layer.As<Layer>().Apply(context, x, out);
}

}  // namespace bundled::quantization
