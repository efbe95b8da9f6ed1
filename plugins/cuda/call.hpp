// From a call's tensors to a kernel's operands.
#pragma once

#include <bit>
#include <lazyplug/context.hpp>

#include "common/blocks.hpp"
#include "common/output.hpp"
#include "cuda/kernels/launches.hpp"

namespace bundled::cuda {

// For an integer or a real float.
inline Type TypeOf(lazyplug::DType dtype) {
  if (dtype == lazyplug::kFloat32) return Type::kFloat32;
  if (dtype == lazyplug::kBfloat16) return Type::kBfloat16;
  if (dtype.code == LAZYPLUG_DTYPE_FLOAT) return dtype.bits == 16 ? Type::kFloat16 : Type::kFloat64;
  const Type narrowest = dtype.code == LAZYPLUG_DTYPE_INT ? Type::kInt8 : Type::kUint8;
  return static_cast<Type>(static_cast<int>(narrowest) + std::countr_zero(dtype.size()));
}

inline Operand OperandOf(const Tensor& tensor) {
  Operand operand{const_cast<void*>(tensor.data()), TypeOf(tensor.dtype())};
  if (tensor.contiguous()) {
    operand.vectors = reinterpret_cast<uintptr_t>(operand.data) % 16 == 0;
    return operand;
  }
  for (size_t axis = tensor.ndim(); axis-- > 0;) {
    const int64_t extent = tensor.shape()[axis];
    const int64_t stride = tensor.strides()[axis];
    const int last = operand.axes - 1;
    if (extent == 1) continue;
    if (last >= 0 && stride == operand.strides[last] * static_cast<int64_t>(operand.extents[last])) {
      operand.extents[last] *= extent;
      continue;
    }
    if (operand.axes == Operand::kMaxAxes) {
      Refuse({"a tensor of shape ", tensor.shape(), " and strides ", tensor.strides(), " has more than ",
              Operand::kMaxAxes, " axes that CUDA must step through; pass a contiguous copy"});
    }
    operand.extents[operand.axes] = extent;
    operand.strides[operand.axes++] = stride;
  }
  return operand;
}

// Calls queue(stream) with that GPU as the current one.
template <class Queue>
void OnDevice(Context context, lazyplug::Device device, const Queue& queue) {
  try {
    const CurrentDevice current(device.id);
    queue(context.stream());
    current.CheckLaunches();
  } catch (const Unsupported& unsupported) {
    Refuse({unsupported.what()}, lazyplug::ErrorCode::kUnsupportedDevice);
  }
}

inline Tensor NewOrOut(Context context, lazyplug::DType dtype, Shape shape, const Out& out,
                       std::initializer_list<NamedTensor> inputs) {
  if (!out) return context.NewDeviceTensor(dtype, shape);
  CheckOut(out, dtype, shape, inputs);
  return *out;
}

// The tensors of a Coding. All but `values` may be missing.
struct Coded {
  template <class Scheme>
  void Encode(Context context, const Scheme& scheme) const {
    OnDevice(context, values.device(),
             [&](void* stream) { Quantizer<Scheme>::Encode(stream, scheme, coding()); });
  }

  template <class Scheme>
  void Decode(Context context, const Scheme& scheme) const {
    OnDevice(context, values.device(),
             [&](void* stream) { Quantizer<Scheme>::Decode(stream, scheme, coding()); });
  }

  // Encodes too, if there are codes.
  template <class Scheme>
  void Choose(Context context, const Scheme& scheme) const {
    OnDevice(context, values.device(), [&](void* stream) {
      const Coding operands = coding();
      if (Quantizer<Scheme>::ChooseInOnePass(stream, scheme, operands)) return;
      const MutableTensor scratch =
          context.NewDeviceTensor(lazyplug::kInt32, {static_cast<int64_t>(blocks.count), 4});
      Quantizer<Scheme>::Choose(stream, scheme, operands, scratch.data<uint64_t>());
    });
  }

  Coding coding() const {
    const auto operand = [](const Tensor& tensor) { return tensor ? OperandOf(tensor) : Operand(); };
    return {OperandOf(values),
            operand(codes),
            operand(scale),
            operand(zero_point),
            static_cast<uint64_t>(values.size()),
            blocks.size,
            blocks.count};
  }

  Blocks blocks;
  Tensor values;
  Tensor codes = {};
  Tensor scale = {};
  Tensor zero_point = {};
};

}  // namespace bundled::cuda
