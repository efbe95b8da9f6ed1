// What the kernel's products cannot do. A layer refuses it when it is prepared, before any work is done.
#pragma once

#include "common/errors.hpp"

namespace bundled {

// The least scale of an int8 layer, for its weights and for its activations.
inline constexpr float kInt8LinearEps = 0x1p-23F;

inline void CheckExactDepth(size_t depth) {
  constexpr size_t kMaxExactDepth = 131071;  // one more product of -128 by -128 would not fit in int32
  if (depth <= kMaxExactDepth) return;
  Refuse({"K is ", depth, ", but int8 sums are sure to fit in int32 only up to K = ", kMaxExactDepth,
          "; split the product along K"});
}

// A packed word holds eight codes, which have to share their parameters.
inline void CheckInt4GroupSize(int64_t group_size) {
  if (group_size % 8 == 0) return;
  Refuse({"an int4 product needs a group size that is a multiple of 8, not ", group_size});
}

}  // namespace bundled
