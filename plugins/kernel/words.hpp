// The layout that every product reads its right-hand matrix in. Columns are grouped into panels as wide as a
// tile of the result. A panel is a sequence of rows of 32-bit words, one word per column, and a word holds
// elements that follow each other in that column: one float32, four 8-bit codes or eight 4-bit codes.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "common/simd.hpp"

namespace bundled::kernel {

using Word = uint32_t;

// The compiler's own vectors, for what Highway lacks. Every x86-64 and AArch64 CPU has 128 bits.
inline constexpr size_t kWordLanes = std::max<size_t>(kLanes, 4);
using Words = Word __attribute__((vector_size(kWordLanes * sizeof(Word))));

// A tile of sums fills most of the vector registers.
inline constexpr size_t kPanel = kLanes == 8 ? 16 : 4 * kLanes;

// An int8 matrix is padded to a multiple of this many words: what the products take in one go.
#if defined(__AMX_INT8__)
inline constexpr size_t kInt8WordMultiple = 16;
#elif defined(__AVX2__) && !defined(__AVX512F__)
inline constexpr size_t kInt8WordMultiple = 8;
#else
inline constexpr size_t kInt8WordMultiple = 1;
#endif

// How much of the matrix is packed, and multiplied, at a time: it has to stay in the second-level cache.
inline constexpr size_t kSlabWords = 256;
inline constexpr size_t kBlockPanels = 256 / kPanel;

HWY_INLINE Words LoadWords(const void* from) {
  Words words;
  std::memcpy(&words, from, sizeof(words));
  return words;
}

HWY_INLINE void StoreWords(Words words, void* to) { std::memcpy(to, &words, sizeof(words)); }

// Calls step(0), step(1), ... with arguments that are constant expressions.
template <size_t kCount, class Step>
HWY_INLINE void Unrolled(const Step& step) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) INLINE_LAMBDA {
    (step(std::integral_constant<size_t, kIndex>()), ...);
  }(std::make_index_sequence<kCount>());
}

}  // namespace bundled::kernel
