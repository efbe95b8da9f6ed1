// Quantizing with parameters that are chosen on the way.
#pragma once

#include "quantization/arguments.hpp"
#include "quantization/parameters.hpp"

namespace bundled::quantization {

// Fills in `parameters`, and returns the codes. Errors call x `name`.
Tensor QuantizeInto(Context context, const Tensor& x, const char* name, Mapping mapping, float eps,
                    const Parameters& parameters);

}  // namespace bundled::quantization
