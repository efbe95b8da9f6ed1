// Linear layers with quantized weights. The products are the kernel plugin's, which loads at the first one.

#include "common/linear_layer.hpp"
#include "common/product_limits.hpp"
#include "quantization/affine.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {
namespace {

constexpr float kInt8LinearEps = 0x1p-23F;

enum class Scheme { kInt8Dynamic, kInt8WeightOnly, kInt4WeightOnly };

std::pair<Tensor, Tensor> QuantizeInt8Rows(Context context, const Tensor& x, const char* name) {
  const Parameters parameters(context, CodeType::Parse("int8"), Blocks::PerRow(x.shape()));
  return {QuantizeInto(context, x, name, Mapping::kSymmetric, kInt8LinearEps, parameters), parameters.scale};
}

class Layer {
 public:
  static constexpr char kHandleName[] = "quantization.Layer";
  static constexpr char kHandleCall[] = "forward";

  Layer(Context context, const Tensor& weight, const OptionalTensor& bias, std::string_view scheme,
        int64_t group_size)
      : scheme_(static_cast<Scheme>(
            Choose("scheme", scheme, {"int8_dynamic", "int8_weight_only", "int4_weight_only"}))),
        bias_(CopyBias(context, weight, bias)),
        features_(weight.shape()[1]) {
    const auto& kernel = context.state<KernelImports>();
    if (scheme_ == Scheme::kInt8Dynamic) CheckExactDepth(features_);
    if (scheme_ == Scheme::kInt4WeightOnly) {
      CheckInt4GroupSize(group_size);
      const Parameters parameters(context, CodeType::Parse("offset_uint4"),
                                  Blocks::PerGroup(weight.shape(), group_size));
      const Tensor codes =
          QuantizeInto(context, weight, "weight", Mapping::kAsymmetric, kOffsetEps, parameters);
      weights_ = kernel.pack_offset_uint4(codes, parameters.scale, parameters.zero_point).value();
    } else if (group_size != kDefaultGroupSize) {
      Refuse({"group_size=", group_size, " would be ignored with scheme='", scheme,
              "'; only 'int4_weight_only' has groups"});
    } else {
      const auto [codes, scales] = QuantizeInt8Rows(context, weight, "weight");
      weights_ = kernel.pack(Transposed(codes), std::nullopt).value();
      scales_ = scales;
      scale_row_ = Transposed(scales);
    }
  }

  Tensor Apply(Context context, const Tensor& x, const Out& out) const {
    CheckActivations(x, "x", features_);
    RequireApart(out, {{"x", x}});
    const auto& multiply = context.state<KernelImports>().scaled_mm;
    if (scheme_ != Scheme::kInt8Dynamic) return multiply(x, weights_, {}, scale_row_, {}, bias_, out).value();
    const auto [codes, scales] = QuantizeInt8Rows(context, x, "x");
    return multiply(codes, weights_, scales, scale_row_, {}, bias_, out).value();
  }

 private:
  Scheme scheme_;
  OptionalTensor bias_;
  int64_t features_;
  TensorOrHandle weights_;
  Tensor scales_;
  OptionalTensor scale_row_;  // a view of scales_
};

}  // namespace

Tensor Linear(Context context, const Tensor& x, const Tensor& weight, const OptionalTensor& bias,
              std::string_view scheme, int64_t group_size) {
  return Layer(context, weight, bias, scheme, group_size).Apply(context, x, std::nullopt);
}

Handle Prepare(Context context, const Tensor& weight, const OptionalTensor& bias, std::string_view scheme,
               int64_t group_size) {
  return context.NewHandle<Layer>(context, weight, bias, scheme, group_size);
}

Tensor Forward(Context context, const Handle& layer, const Tensor& x, const Out& out) {
  return layer.As<Layer>().Apply(context, x, out);
}

}  // namespace bundled::quantization
