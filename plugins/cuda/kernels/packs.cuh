// A thread reads and writes a pack of adjacent elements at a time, in accesses of up to 16 bytes.
#pragma once

#include "cuda/kernels/launches.hpp"

namespace bundled::cuda {

inline constexpr int kPack = 8;
using Pack = float[kPack];

__host__ __device__ inline bool HasPacks(const Operand& values) {
  return values.vectors && values.type != Type::kFloat64;
}

// Loads the packs first, first + step, ... that lie before `end`. All are under way before any is widened.
template <int kCount>
__device__ __forceinline__ void LoadPacks(const Operand& values, uint64_t first, unsigned step, uint64_t end,
                                          Pack (&packs)[kCount]) {
  const auto* vectors = static_cast<const uint4*>(values.data);
  if (values.type == Type::kFloat32) {
    for (int i = 0; i < kCount; ++i) {
      const uint64_t pack = first + i * step;
      const uint4 halves[] = {pack < end ? __ldg(vectors + 2 * pack) : uint4{},
                              pack < end ? __ldg(vectors + 2 * pack + 1) : uint4{}};
      memcpy(packs[i], halves, sizeof halves);
    }
    return;
  }
  uint32_t pairs[kCount][kPack / 2];
  for (int i = 0; i < kCount; ++i) {
    const uint4 vector = first + i * step < end ? __ldg(vectors + first + i * step) : uint4{};
    memcpy(pairs[i], &vector, sizeof vector);
  }
  const auto widen_all = [&](auto widen) {
    for (int i = 0; i < kCount; ++i) {
      for (int j = 0; j < kPack; ++j) packs[i][j] = widen(pairs[i][j / 2] >> j % 2 * 16);
    }
  };
  if (values.type == Type::kBfloat16) {
    widen_all([](uint32_t bits) { return WidenBfloat16(bits); });
  } else {
    widen_all([](uint32_t bits) { return WidenFloat16(bits); });
  }
}

// From a byte for each code to four bits.
__device__ inline uint32_t Nibbles(uint64_t codes) {
  const uint64_t low = codes & 0x0f0f0f0f0f0f0f0f;
  const uint64_t pairs = low | low >> 4;
  return __byte_perm(static_cast<uint32_t>(pairs), static_cast<uint32_t>(pairs >> 32), 0x6420);
}

__device__ inline void StorePack(const Operand& to, int bits, uint64_t pack, uint64_t codes) {
  if (bits == 8) {
    to.At<uint64_t>(pack) = codes;
  } else {
    to.At<uint32_t>(pack) = Nibbles(codes);
  }
}

// The least and greatest of some values, or NaN if there was one among them.
struct Range {
  __device__ void Include(float low, float high) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(least) : "f"(low));
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(greatest) : "f"(high));
  }

  // Without kSigned it spans 0 and the largest magnitude, which costs half as much.
  template <bool kSigned>
  __device__ void Include(const Pack& pack) {
    for (const float x : pack) Include(x, kSigned ? x : fabsf(x));
    if (!kSigned) least = 0;
  }

  float least = INFINITY;
  float greatest = -INFINITY;
};

}  // namespace bundled::cuda
