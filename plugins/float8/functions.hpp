// The functions of manifests/float8.toml.
#pragma once

#include <string_view>
#include <tuple>

#include "common/output.hpp"

namespace bundled::float8 {

Tensor Encode(Context context, const Tensor& x, std::string_view format, bool saturate, const Out& out);
Tensor Decode(Context context, const Tensor& codes, std::string_view format, const Out& out);

std::tuple<Tensor, Tensor> Quantize(Context context, const Tensor& x, std::string_view format,
                                    std::string_view granularity, std::string_view convention,
                                    bool power_of_two, const OptionalTensor& scale);
Tensor Dequantize(Context context, const Tensor& codes, const Tensor& scale, std::string_view format,
                  std::string_view convention, const Out& out);
Tensor AmaxToScale(Context context, const Tensor& amax, std::string_view format, bool power_of_two);

std::tuple<Tensor, Tensor> MxQuantize(Context context, const Tensor& x, std::string_view format,
                                      std::string_view rounding);
Tensor MxDequantize(Context context, const Tensor& codes, const Tensor& scale, std::string_view format,
                    const Out& out);

}  // namespace bundled::float8
