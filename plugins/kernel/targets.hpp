// The additions' checks, which serve CUDA too.
#pragma once

#include <bit>
#include <vector>

#include "common/layout.hpp"

namespace bundled::kernel {

using Targets = std::vector<MutableTensor>;

inline bool HoldsFloats(const Tensor& tensor) {
  const lazyplug::DType dtype = tensor.dtype();
  return dtype == lazyplug::kFloat32 || dtype == lazyplug::kBfloat16 || dtype == lazyplug::kFloat16 ||
         dtype == lazyplug::kFloat64;
}

inline bool HoldsIntegers(const Tensor& tensor) {
  const lazyplug::DType dtype = tensor.dtype();
  return (dtype.code == LAZYPLUG_DTYPE_INT || dtype.code == LAZYPLUG_DTYPE_UINT) && dtype.bits >= 8 &&
         dtype.bits <= 64 && std::has_single_bit(dtype.bits);
}

inline void CheckNumber(const Tensor& tensor, const char* name) {
  if (!HoldsFloats(tensor) && !HoldsIntegers(tensor))
    RefuseType({name, " must hold an integer or a float, not ", tensor.dtype()});
  if (tensor.size() != 1) Refuse({name, " must have one element, but its shape is ", tensor.shape()});
}

inline void CheckTargets(const Targets& tensors, bool adds_float) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (!HoldsFloats(tensors[i])) {
      const lazyplug::DType dtype = tensors[i].dtype();
      if (!HoldsIntegers(tensors[i]))
        RefuseType({"tensors[", i, "] must hold integers or floats, not ", dtype});
      if (adds_float) RefuseType({"cannot add a float to tensors[", i, "], which is ", dtype});
    }
    if (OverlapsItself(tensors[i])) Refuse({"the elements of tensors[", i, "] overlap each other in memory"});
  }
}

}  // namespace bundled::kernel
