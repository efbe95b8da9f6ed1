#include "scheme.hpp"

#include <string_view>
#include <tuple>

namespace {

using lazyplug::Registry;
using lazyplug::Tensor;
using Text = std::string_view;

constexpr int64_t kGroupSize = 32;

uint64_t Bytes(const Tensor& tensor) { return tensor.size() * tensor.dtype().size(); }

// value() throws the error of a Result that has one.
Scheme Integers(const Registry& registry, const std::string& dtype, bool symmetric, bool grouped) {
  auto quantize = registry
                      .Function<std::tuple<Tensor, Tensor, Tensor>(Tensor, Text, bool, Text, int64_t)>(
                          "quantization.quantize")
                      .value();
  auto dequantize =
      registry.Function<Tensor(Tensor, Tensor, Tensor, Text)>("quantization.dequantize").value();
  return {
      dtype + (symmetric ? ", symmetric" : ", asymmetric") + (grouped ? ", in groups of 32" : ", per row"),
      grouped ? kGroupSize : 1, [=](const Tensor& matrix) {
        auto [codes, scale, zero_point] =
            quantize(matrix, dtype, symmetric, grouped ? "group" : "row", kGroupSize).value();
        // Symmetric zero points are all the same, and need not be stored.
        return RoundTrip{Bytes(codes) + Bytes(scale) + (symmetric ? 0 : Bytes(zero_point)),
                         dequantize(codes, scale, zero_point, dtype).value()};
      }};
}

Scheme Floats(const Registry& registry, const std::string& format, bool mx) {
  const std::string prefix = mx ? "float8.mx_" : "float8.";
  auto quantize = registry.Function<std::tuple<Tensor, Tensor>(Tensor, Text)>(prefix + "quantize").value();
  auto dequantize = registry.Function<Tensor(Tensor, Tensor, Text)>(prefix + "dequantize").value();
  return {mx ? "MX blocks of 32 " + format : "float8 " + format + ", per row", mx ? kGroupSize : 1,
          [=](const Tensor& matrix) {
            auto [codes, scale] = quantize(matrix, format).value();
            return RoundTrip{Bytes(codes) + Bytes(scale), dequantize(codes, scale, format).value()};
          }};
}

}  // namespace

std::vector<std::string> SchemeNames() {
  return {"int8", "uint8", "int4", "uint4", "float8", "mxfp8", "mxfp4"};
}

Scheme BindScheme(const Registry& registry, const std::string& name) {
  if (name == "float8") return Floats(registry, "e4m3fn", false);
  if (name == "mxfp8") return Floats(registry, "e4m3fn", true);
  if (name == "mxfp4") return Floats(registry, "e2m1", true);
  return Integers(registry, name, !name.starts_with('u'), name.ends_with('4'));
}
