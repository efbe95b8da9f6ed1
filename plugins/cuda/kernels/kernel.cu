// Adding a number to many tensors in one launch. Their addresses travel as the kernel's argument, so there
// is no copy to wait for, and a CUDA graph keeps them.

#include "cuda/kernels/grid.cuh"
#include "cuda/kernels/launches.hpp"

namespace bundled::cuda {
namespace {

// A warp takes one share of a stretch.
constexpr uint32_t kShare = 2048;
constexpr int kAtOnce = 8;

// It stays within the 4 KB that every driver allows for arguments.
struct Batch {
  static constexpr uint32_t kCapacity = 224;

  uint32_t count = 0;
  uint32_t shares = 0;
  void* data[kCapacity];
  uint32_t size[kCapacity];
  uint32_t first_share[kCapacity];
  Type type[kCapacity];
};

__device__ Number NumberOf(const Addend& addend) {
  if (addend.element == nullptr) return addend.number;
  const Operand tensor{const_cast<void*>(addend.element), addend.type};
  if (tensor.is_float()) return Number::Of(tensor.DoubleAt(0));
  return addend.type == Type::kUint64 ? Number::Of(tensor.At<uint64_t>(0)) : Number::Of(tensor.IntegerAt(0));
}

template <class Use>
__device__ __forceinline__ void WithAddition(Type type, const Number& number, const Use& use) {
  switch (type) {
    case Type::kInt8:
    case Type::kUint8:
      return use(IntegerAddition<uint8_t>(number));
    case Type::kInt16:
    case Type::kUint16:
      return use(IntegerAddition<uint16_t>(number));
    case Type::kInt32:
    case Type::kUint32:
      return use(IntegerAddition<uint32_t>(number));
    case Type::kInt64:
    case Type::kUint64:
      return use(IntegerAddition<uint64_t>(number));
    case Type::kFloat16:
      return use(HalfAddition<Float16>(number));
    case Type::kBfloat16:
      return use(HalfAddition<Bfloat16>(number));
    case Type::kFloat32:
      return use(FloatAddition<float>(number));
    case Type::kFloat64:
      return use(FloatAddition<double>(number));
  }
}

__global__ void __launch_bounds__(kThreads)
    AddToBatchKernel(const __grid_constant__ Batch batch, Addend addend) {
  const auto share = static_cast<uint32_t>(ThreadIndex() / kWarp);
  if (share >= batch.shares) return;
  // No stretch is empty, so each of the others has one share at least.
  uint32_t low = batch.count - Least(batch.shares - share, batch.count);
  uint32_t high = Least(share, batch.count - 1);
  while (low < high) {
    const uint32_t middle = (low + high + 1) / 2;
    batch.first_share[middle] <= share ? low = middle : high = middle - 1;
  }
  const uint32_t begin = (share - batch.first_share[low]) * kShare;
  const uint32_t end = Least(begin + kShare, batch.size[low]);
  void* const data = batch.data[low];
  WithAddition(batch.type[low], NumberOf(addend), [=](auto add) {
    using Element = typename decltype(add)::Element;
    auto* elements = static_cast<Element*>(data);
#pragma unroll 1
    for (uint32_t first = begin + threadIdx.x % kWarp; first < end; first += kAtOnce * kWarp) {
      Element old[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) old[i] = first + i * kWarp < end ? elements[first + i * kWarp] : 0;
      for (int i = 0; i < kAtOnce; ++i) {
        if (first + i * kWarp < end) elements[first + i * kWarp] = add(old[i]);
      }
    }
  });
}

__global__ void AddToStridedKernel(const __grid_constant__ Operand target, uint64_t size, Addend addend) {
  if (ThreadIndex() >= size) return;
  const int64_t offset = target.OffsetOf(ThreadIndex());
  WithAddition(target.type, NumberOf(addend), [&](auto add) {
    auto& element = target.At<typename decltype(add)::Element>(offset);
    element = add(element);
  });
}

}  // namespace

void AddToStretches(void* stream, const Stretch* stretches, size_t count, const Addend& addend) {
  for (const Stretch* const end = stretches + count; stretches != end;) {
    Batch batch;
    for (; stretches != end && batch.count < Batch::kCapacity; ++stretches, ++batch.count) {
      batch.data[batch.count] = stretches->data;
      batch.size[batch.count] = stretches->size;
      batch.type[batch.count] = stretches->type;
      batch.first_share[batch.count] = batch.shares;
      batch.shares += PartsOf(stretches->size, kShare);
    }
    Launch(AddToBatchKernel, stream, uint64_t{batch.shares} * kWarp, kThreads, batch, addend);
  }
}

void AddToStrided(void* stream, const Operand& target, uint64_t size, const Addend& addend) {
  Launch(AddToStridedKernel, stream, size, kThreads, target, size, addend);
}

}  // namespace bundled::cuda
