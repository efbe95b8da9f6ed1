// What every linear layer asks of its arguments. Weights are [N, K], as in PyTorch.
#pragma once

#include "common/input.hpp"
#include "common/output.hpp"

namespace bundled {

// As float32, in a shape with as many elements.
inline Tensor CopyFloats(Context context, const Tensor& values, const char* name, Shape shape) {
  MutableTensor copy = context.NewTensor(lazyplug::kFloat32, shape);
  FloatInput(values, name).CopyTo(0, copy.size(), copy.data<float>());
  return copy;
}

// Checks the weights' shape, and returns a float32 copy of the bias that a handle may keep.
inline OptionalTensor CopyBias(Context context, const Tensor& weight, const OptionalTensor& bias) {
  RequireMatrix(weight, "weight");
  if (!bias) return std::nullopt;
  if (!SameShape(bias->shape(), weight.shape().first(1))) {
    Refuse({"bias must have shape [", weight.shape()[0], "] for a weight of shape ", weight.shape(), ", not ",
            bias->shape()});
  }
  return CopyFloats(context, *bias, "bias", bias->shape());
}

inline void CheckActivations(const Tensor& x, const char* name, int64_t features) {
  RequireFloats(x, name);
  if (x.ndim() == 0 || x.shape().back() != features) {
    Refuse({"the last axis of ", name, " must be ", features, " like that of the weight, but its shape is ",
            x.shape()});
  }
}

}  // namespace bundled
