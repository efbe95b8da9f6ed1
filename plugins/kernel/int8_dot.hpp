// Exact dot products of the four int8 in each word, by instruction set. Highway has none, and
// x86's pmaddubsw would saturate.
//   Operand           words as Dot takes them, in kOperandParts vectors: from ToLeft for a, ToRight for b
//   Dot(sums, b, a)   adds each lane's four products to it, wrapping
//   kInt8Flip         Dot takes the words of b exclusive-ored with this
#pragma once

#include <array>

#include "kernel/words.hpp"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#else
#error "the kernel plugin needs x86-64 or AArch64"
#endif

namespace bundled::kernel {

#if defined(__AVX512VNNI__) && defined(__AVX512BW__)

// The instruction takes b unsigned, so b is stored plus 128, and each sum starts at -128 * sum(a).
inline constexpr Word kInt8Flip = 0x80808080;
inline constexpr size_t kOperandParts = 1;
inline constexpr size_t kIntTileRows = 6;
using Operand = std::array<Words, kOperandParts>;

HWY_INLINE Operand ToLeft(Words words) { return {words}; }
HWY_INLINE Operand ToRight(Words words) { return {words}; }

HWY_INLINE Words Dot(Words sums, const Operand& b, const Operand& a) {
  // With the intrinsic, GCC 12 copies every sum to another register and back.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(b[0]), "v"(a[0]));
  return sums;
}

#elif defined(__x86_64__)

inline constexpr Word kInt8Flip = 0x80808080;  // as above; an unsigned byte is cheaper to widen
inline constexpr size_t kOperandParts = 2;
inline constexpr size_t kIntTileRows = 4;
using Operand = std::array<Words, kOperandParts>;

using UnsignedHalves = uint16_t __attribute__((vector_size(sizeof(Words))));
using SignedHalves = int16_t __attribute__((vector_size(sizeof(Words))));

// The even bytes and the odd ones, each widened to 16 bits.
HWY_INLINE Operand ToLeft(Words words) {
  return {Words(SignedHalves(UnsignedHalves(words) << 8) >> 8), Words(SignedHalves(words) >> 8)};
}
HWY_INLINE Operand ToRight(Words words) { return {words & 0x00ff00ff, Words(UnsignedHalves(words) >> 8)}; }

HWY_INLINE Words MultiplyPairs(Words b, Words a) {
#if HWY_TARGET <= HWY_AVX3
  return Words(_mm512_madd_epi16(__m512i(b), __m512i(a)));
#elif HWY_TARGET == HWY_AVX2
  return Words(_mm256_madd_epi16(__m256i(b), __m256i(a)));
#else
  return Words(_mm_madd_epi16(__m128i(b), __m128i(a)));
#endif
}

HWY_INLINE Words Dot(Words sums, const Operand& b, const Operand& a) {
  return sums + (MultiplyPairs(b[0], a[0]) + MultiplyPairs(b[1], a[1]));
}

#else

inline constexpr Word kInt8Flip = 0;
inline constexpr size_t kOperandParts = 1;
inline constexpr size_t kIntTileRows = 4;
using Operand = std::array<Words, kOperandParts>;

HWY_INLINE Operand ToLeft(Words words) { return {words}; }
HWY_INLINE Operand ToRight(Words words) { return {words}; }

HWY_INLINE Words Dot(Words sums, const Operand& b, const Operand& a) {
  const auto left = int8x16_t(b[0]);
  const auto right = int8x16_t(a[0]);
#if defined(__ARM_FEATURE_DOTPROD)
  return Words(vdotq_s32(int32x4_t(sums), left, right));
#else
  const int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(left), vget_low_s8(right)));
  const int32x4_t high = vpaddlq_s16(vmull_high_s8(left, right));
  return sums + Words(vpaddq_s32(low, high));
#endif
}

#endif

}  // namespace bundled::kernel
