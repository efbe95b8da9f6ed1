// The scale and zero point of each block.
#pragma once

#include "common/blocks.hpp"
#include "common/doubles.hpp"
#include "common/pieces.hpp"
#include "quantization/code_type.hpp"
#include "quantization/mapping.hpp"

namespace bundled::quantization {

// Contiguous tensors of its own, with one element per block.
struct Parameters {
  // Uninitialised.
  Parameters(Context context, CodeType code_type, Blocks of);
  // The caller's, for values of this shape. Zero points are checked against the type's range.
  static Parameters Given(Context context, CodeType type, Shape values, const Tensor& scale,
                          const Tensor& zero_point);

  CodeType type;
  Blocks blocks;
  MutableTensor scale;
  MutableTensor zero_point;
};

// Fills in `count` blocks from their extremes. A block that has no finite scale is refused as part of `name`.
void ChooseParameters(const Parameters& parameters, Mapping mapping, float eps, const char* name,
                      size_t first_block, size_t count, const float* least, const float* greatest);
// The same for one block of float64, in which it computes.
void ChooseParameters(const Parameters& parameters, Mapping mapping, float eps, const char* name,
                      size_t block, const DoubleRange& range);

}  // namespace bundled::quantization
