// Quantizing with parameters that are chosen on the way.
#pragma once

#include <limits>

#include "quantization/parameters.hpp"

namespace bundled::quantization {

inline constexpr int64_t kDefaultGroupSize = 32;  // the manifest's

inline constexpr float kLeastScale = std::numeric_limits<float>::min();
inline constexpr float kOffsetEps = 1e-6F;

// Fills in `parameters`, and returns the codes. Errors call x `name`.
Tensor QuantizeInto(Context context, const Tensor& x, const char* name, Mapping mapping, float eps,
                    const Parameters& parameters);

}  // namespace bundled::quantization
