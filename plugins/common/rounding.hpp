#pragma once

#include "common/simd.hpp"

namespace bundled {

// To nearest, ties to even, for |x| <= 2^22: the addition leaves the integer in the last places.
template <class D>
HWY_INLINE auto RoundToInt(D d, hn::Vec<D> x) {
  const auto shift = hn::Set(d, 0x1.8p23F);
  return hn::Sub(hn::BitCast(IntsOf<D>(), hn::Add(x, shift)), hn::BitCast(IntsOf<D>(), shift));
}

}  // namespace bundled
