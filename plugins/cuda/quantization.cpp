// The functions of [devices.cuda] in manifests/quantization.toml.

#include <lazyplug/plugin.hpp>

#include "cuda/call.hpp"
#include "quantization/arguments.hpp"

namespace bundled::cuda {
namespace {

using namespace quantization;

AffineScheme SchemeOf(CodeType type, Mapping mapping = Mapping::kSymmetric, float eps = 0) {
  return {type.bits, type.min, type.max, type.float_offset, MappingFor(type, mapping), eps};
}

Coded WithNewParameters(Context context, const Tensor& x, CodeType type, const Blocks& blocks) {
  RequireFloats(x, "x");
  return {.blocks = blocks,
          .values = x,
          .scale = context.NewDeviceTensor(lazyplug::kFloat32, blocks.shape),
          .zero_point = context.NewDeviceTensor(type.zero_dtype(), blocks.shape)};
}

std::tuple<Tensor, Tensor, Tensor> Quantize(Context context, const Tensor& x, std::string_view dtype,
                                            bool symmetric, std::string_view granularity,
                                            int64_t group_size) {
  const CodeType type = CodeType::Parse(dtype);
  Coded coded = WithNewParameters(context, x, type, ParseGranularity(x.shape(), granularity, group_size));
  coded.codes = context.NewDeviceTensor(type.storage(), PackedShape(x.shape(), type.bits));
  coded.Choose(context,
               SchemeOf(type, symmetric ? Mapping::kSymmetric : Mapping::kAsymmetric, DefaultEps(type)));
  return {coded.codes, coded.scale, coded.zero_point};
}

std::tuple<Tensor, Tensor> ChooseParams(Context context, const Tensor& x, std::string_view dtype,
                                        std::string_view mapping, std::string_view granularity,
                                        int64_t group_size, std::optional<double> eps) {
  const CodeType type = CodeType::Parse(dtype);
  const Mapping asked = ParseMapping(mapping, type, dtype);
  const AffineScheme scheme = SchemeOf(type, asked, ParseEps(eps, type));
  const Coded coded =
      WithNewParameters(context, x, type, ParseGranularity(x.shape(), granularity, group_size));
  coded.Choose(context, scheme);
  return {coded.scale, coded.zero_point};
}

Tensor QuantizeWith(Context context, const Tensor& x, const Tensor& scale, const Tensor& zero_point,
                    std::string_view dtype, const Out& out) {
  const CodeType type = CodeType::Parse(dtype);
  RequireFloats(x, "x");
  const Blocks blocks = BlocksOfParameters(type, x.shape(), scale, zero_point);
  Tensor codes = NewOrOut(context, type.storage(), PackedShape(x.shape(), type.bits), out,
                          {{"x", x}, {"scale", scale}, {"zero_point", zero_point}});
  Coded{blocks, x, codes, scale, zero_point}.Encode(context, SchemeOf(type));
  return codes;
}

Tensor Dequantize(Context context, const Tensor& codes, const Tensor& scale, const Tensor& zero_point,
                  std::string_view dtype) {
  const CodeType type = CodeType::Parse(dtype);
  RequireStorage(codes, type, dtype);
  const std::vector<int64_t> shape = UnpackedShape(codes.shape(), type.bits);
  const Blocks blocks = BlocksOfParameters(type, shape, scale, zero_point);
  Tensor values = context.NewDeviceTensor(lazyplug::kFloat32, shape);
  Coded{blocks, values, codes, scale, zero_point}.Decode(context, SchemeOf(type));
  return values;
}

}  // namespace
}  // namespace bundled::cuda

LAZYPLUG_PLUGIN(quantization, "1.1.0", plugin) {
  using namespace bundled::cuda;
  plugin.Export<Quantize>("quantize");
  plugin.Export<Dequantize>("dequantize");
  plugin.Export<ChooseParams>("choose_params");
  plugin.Export<QuantizeWith>("quantize_with");
}
