// From the words of a panel to floats. Element<i>(words) is the i-th of each word's kPerWord elements.
#pragma once

#include "common/minifloat.hpp"
#include "kernel/int8_dot.hpp"
#include "kernel/words.hpp"

namespace bundled::kernel {

using FloatVector = hn::Vec<Floats>;
using IntVector = hn::Vec<IntsOf<Floats>>;

HWY_INLINE IntVector LoadIntVector(const Word* words) {
  return hn::LoadU(IntsOf<Floats>(), reinterpret_cast<const int32_t*>(words));
}

// The field of `kBits` bits that has `kIndex` others below it, in two's complement.
template <int kBits, int kIndex>
HWY_INLINE FloatVector SignedField(IntVector words) {
  return hn::ConvertTo(Floats(), hn::ShiftRight<32 - kBits>(hn::ShiftLeft<32 - kBits*(kIndex + 1)>(words)));
}

struct Int8Decoder {
  static constexpr size_t kPerWord = 4;

  template <int kIndex>
  HWY_INLINE FloatVector Element(IntVector words) const {
    return SignedField<8, kIndex>(hn::Xor(words, hn::Set(IntsOf<Floats>(), static_cast<int32_t>(kInt8Flip))));
  }
};

struct Float8Decoder {
  static constexpr size_t kPerWord = 4;

  template <int kIndex>
  HWY_INLINE FloatVector Element(IntVector words) const {
    const auto code = hn::And(hn::ShiftRight<8 * kIndex>(words), hn::Set(IntsOf<Floats>(), 0xff));
    return DecodeLanes(Floats(), code, format);
  }

  Minifloat format;
};

// Gives q - 8, which the group's scale and offset then apply to.
struct Int4Decoder {
  static constexpr size_t kPerWord = 8;

  template <int kIndex>
  HWY_INLINE FloatVector Element(IntVector words) const {
#if defined(__x86_64__) && HWY_TARGET <= HWY_AVX3
    // The permutation reads only the low four bits of each index.
    const __m512 values = _mm512_setr_ps(0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1);
    return {_mm512_permutexvar_ps(hn::ShiftRight<4 * kIndex>(words).raw, values)};
#else
    return SignedField<4, kIndex>(words);
#endif
  }
};

}  // namespace bundled::kernel
