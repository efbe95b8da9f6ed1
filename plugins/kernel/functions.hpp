// The functions of manifests/kernel.toml.
#pragma once

#include <variant>
#include <vector>

#include "common/kernel_imports.hpp"

namespace bundled::kernel {

Tensor IntMm(Context context, const Tensor& a, const Tensor& b);
Tensor ScaledMm(Context context, const Tensor& a, const TensorOrHandle& b, const OptionalTensor& scale_a,
                const OptionalTensor& scale_b, OptionalText format, const OptionalTensor& bias,
                const Out& out);
Tensor DynamicMm(Context context, const Tensor& a, const Handle& b, const OptionalTensor& scale_b,
                 const OptionalTensor& bias, const Out& out);
Handle Pack(Context context, const Tensor& b, OptionalText format);
Handle PackOffsetUint4(Context context, const Tensor& codes, const Tensor& scale, const Tensor& offset,
                       std::optional<int64_t> depth);
std::vector<Tensor> Unpack(Context context, const Handle& b);

void ForeachAdd(Context context, const std::vector<MutableTensor>& tensors,
                const std::variant<lazyplug::Scalar, Tensor>& value);
void ForeachAddScaled(Context context, const std::vector<MutableTensor>& tensors,
                      const std::variant<std::vector<Tensor>, Tensor>& addends,
                      const lazyplug::Scalar& alpha);

}  // namespace bundled::kernel
