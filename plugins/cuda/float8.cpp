// The functions of [devices.cuda] in manifests/float8.toml.

#include <lazyplug/plugin.hpp>

#include "common/minifloat.hpp"
#include "cuda/call.hpp"
#include "float8/arguments.hpp"

namespace bundled::cuda {
namespace {

using Scaling = Float8Scheme::Scaling;

Float8Scheme ParseScheme(std::string_view format, std::string_view convention) {
  const Minifloat parsed = ParseFloat8(format);
  return Float8Scheme::Of(parsed, float8::IsTraining(convention) ? Scaling::kTraining : Scaling::kInference);
}

Tensor Encode(Context context, const Tensor& x, std::string_view format, bool saturate, const Out& out) {
  Float8Scheme scheme = Float8Scheme::Of(ParseFloat8(format), Scaling::kNone);
  scheme.saturate = saturate;
  RequireFloats(x, "x");
  Tensor codes = NewOrOut(context, lazyplug::kUint8, x.shape(), out, {{"x", x}});
  Coded{Blocks::PerTensor(x.shape()), x, codes}.Encode(context, scheme);
  return codes;
}

Tensor Decode(Context context, const Tensor& codes, std::string_view format, const Out& out) {
  const Float8Scheme scheme = Float8Scheme::Of(ParseFloat8(format), Scaling::kNone);
  RequireDType(codes, "codes", lazyplug::kUint8);
  Tensor values = NewOrOut(context, lazyplug::kFloat32, codes.shape(), out, {{"codes", codes}});
  Coded{Blocks::PerTensor(codes.shape()), values, codes}.Decode(context, scheme);
  return values;
}

std::tuple<Tensor, Tensor> Quantize(Context context, const Tensor& x, std::string_view format,
                                    std::string_view granularity, std::string_view convention,
                                    bool power_of_two, const OptionalTensor& scale) {
  Float8Scheme scheme = ParseScheme(format, convention);
  scheme.power_of_two = power_of_two;
  const Blocks blocks =
      float8::BlocksToQuantize(x, granularity, scheme.scaling == Scaling::kTraining, power_of_two, scale);
  const MutableTensor scales = context.NewDeviceTensor(lazyplug::kFloat32, blocks.shape);
  const Coded coded{blocks, x, context.NewDeviceTensor(lazyplug::kUint8, x.shape()), scales};
  if (scale) {
    OnDevice(context, x.device(), [&](void* stream) {
      CopyScales(stream, OperandOf(*scale), blocks.count, scales.data<float>());
    });
    coded.Encode(context, scheme);
  } else {
    coded.Choose(context, scheme);
  }
  return {coded.codes, scales};
}

Tensor Dequantize(Context context, const Tensor& codes, const Tensor& scale, std::string_view format,
                  std::string_view convention, const Out& out) {
  const Float8Scheme scheme = ParseScheme(format, convention);
  const Blocks blocks = float8::BlocksToDequantize(codes, scale);
  Tensor values =
      NewOrOut(context, lazyplug::kFloat32, codes.shape(), out, {{"codes", codes}, {"scale", scale}});
  Coded{blocks, values, codes, scale}.Decode(context, scheme);
  return values;
}

Tensor AmaxToScale(Context context, const Tensor& amax, std::string_view format, bool power_of_two) {
  Float8Scheme scheme = Float8Scheme::Of(ParseFloat8(format), Scaling::kTraining);
  scheme.power_of_two = power_of_two;
  RequireFloats(amax, "amax");
  MutableTensor scales = context.NewDeviceTensor(lazyplug::kFloat32, amax.shape());
  OnDevice(context, amax.device(), [&](void* stream) {
    ScalesOfAmax(stream, scheme, OperandOf(amax), amax.size(), scales.data<float>());
  });
  return scales;
}

}  // namespace
}  // namespace bundled::cuda

LAZYPLUG_PLUGIN(float8, "1.1.0", plugin) {
  using namespace bundled::cuda;
  plugin.Export<Encode>("encode");
  plugin.Export<Decode>("decode");
  plugin.Export<Quantize>("quantize");
  plugin.Export<Dequantize>("dequantize");
  plugin.Export<AmaxToScale>("amax_to_scale");
}
