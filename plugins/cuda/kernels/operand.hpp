// A tensor as a kernel sees it. Indices are flat: they count elements in row-major order.
#pragma once

#include "cuda/arithmetic/addition.hpp"

namespace bundled::cuda {

enum class Type : uint8_t {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
};

struct Operand {
  static constexpr int kMaxAxes = 8;

  ANYWHERE bool is_float() const { return type >= Type::kFloat16; }

  ANYWHERE int64_t OffsetOf(uint64_t index) const {
    if (axes == 0) return static_cast<int64_t>(index);
    int64_t offset = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int axis = 0; axis + 1 < axes; index /= extents[axis++])
      offset += static_cast<int64_t>(index % extents[axis]) * strides[axis];
    return offset + static_cast<int64_t>(index) * strides[axes - 1];
  }

  template <class T>
  ANYWHERE T& At(int64_t offset) const {
    return static_cast<T*>(data)[offset];
  }

  ANYWHERE float FloatAt(int64_t offset) const {
    if (type == Type::kFloat32) return At<float>(offset);
    if (type == Type::kFloat64) return static_cast<float>(At<double>(offset));
    const uint16_t bits = At<uint16_t>(offset);
    return type == Type::kFloat16 ? WidenFloat16(bits) : WidenBfloat16(bits);
  }

  ANYWHERE double DoubleAt(int64_t offset) const {
    return type == Type::kFloat64 ? At<double>(offset) : FloatAt(offset);
  }

  // A uint64 wraps.
  ANYWHERE int64_t IntegerAt(int64_t offset) const {
    if (type == Type::kInt32) return At<int32_t>(offset);
    if (type == Type::kInt8) return At<int8_t>(offset);
    if (type == Type::kInt16) return At<int16_t>(offset);
    if (type == Type::kUint8) return At<uint8_t>(offset);
    if (type == Type::kUint16) return At<uint16_t>(offset);
    return type == Type::kUint32 ? At<uint32_t>(offset) : At<int64_t>(offset);
  }

  void* data = nullptr;  // null for no tensor
  Type type = Type::kUint8;
  bool vectors = false;  // it is contiguous, and aligned to 16 bytes
  int axes = 0;          // none if it is contiguous; the last of the tensor comes first
  uint64_t extents[kMaxAxes] = {};
  int64_t strides[kMaxAxes] = {};
};

}  // namespace bundled::cuda
