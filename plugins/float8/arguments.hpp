// The checks of quantize and dequantize that read no element, and so serve CUDA too.
#pragma once

#include "common/blocks.hpp"
#include "common/input.hpp"
#include "common/output.hpp"

namespace bundled::float8 {

inline bool IsTraining(std::string_view convention) {
  return Choose("convention", convention, {"inference", "training"}) == 1;
}

inline Blocks BlocksToQuantize(const Tensor& x, std::string_view granularity, bool training,
                               bool power_of_two, const OptionalTensor& scale) {
  const bool per_row = Choose("granularity", granularity, {"tensor", "row"}) == 1;
  if (power_of_two && (!training || scale)) {
    Refuse(
        {"power_of_two rounds a training scale that is chosen here: it needs convention='training', and no "
         "scale"});
  }
  RequireFloats(x, "x");
  if (!scale) return per_row ? Blocks::PerRow(x.shape()) : Blocks::PerTensor(x.shape());
  Blocks blocks = Blocks::OfScale(x.shape(), scale->shape());
  RequireFloats(*scale, "scale");
  return blocks;
}

inline Blocks BlocksToDequantize(const Tensor& codes, const Tensor& scale) {
  RequireDType(codes, "codes", lazyplug::kUint8);
  if (scale.dtype() == lazyplug::kUint8) {
    RefuseType({"scale must hold floats, not uint8; the results of mx_quantize go to mx_dequantize"});
  }
  Blocks blocks = Blocks::OfScale(codes.shape(), scale.shape());
  RequireFloats(scale, "scale");
  return blocks;
}

}  // namespace bundled::float8
