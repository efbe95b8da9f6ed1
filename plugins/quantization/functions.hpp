// The functions of manifests/quantization.toml.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "common/kernel_imports.hpp"

namespace bundled::quantization {

std::tuple<Tensor, Tensor, Tensor> Quantize(Context context, const Tensor& x, std::string_view dtype,
                                            bool symmetric, std::string_view granularity, int64_t group_size);
std::tuple<Tensor, Tensor> ChooseParams(Context context, const Tensor& x, std::string_view dtype,
                                        std::string_view mapping, std::string_view granularity,
                                        int64_t group_size, std::optional<double> eps);
Tensor QuantizeWith(Context context, const Tensor& x, const Tensor& scale, const Tensor& zero_point,
                    std::string_view dtype, const Out& out);
Tensor Dequantize(Context context, const Tensor& codes, const Tensor& scale, const Tensor& zero_point,
                  std::string_view dtype);

Tensor Pack(Context context, const Tensor& codes);
Tensor Unpack(Context context, const Tensor& packed, std::string_view dtype);

Tensor Linear(Context context, const Tensor& x, const Tensor& weight, const OptionalTensor& bias,
              std::string_view scheme, int64_t group_size);
Handle Prepare(Context context, const Tensor& weight, const OptionalTensor& bias, std::string_view scheme,
               int64_t group_size);
std::vector<Tensor> Save(Context context, const Handle& layer);
Handle Load(Context context, const std::vector<Tensor>& saved);
Tensor Forward(Context context, const Handle& layer, const Tensor& x, const Out& out);

}  // namespace bundled::quantization
