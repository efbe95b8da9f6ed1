// The quantizers' checks that read no element, and so serve CUDA too.
#pragma once

#include <limits>
#include <optional>

#include "common/blocks.hpp"
#include "common/nibbles.hpp"
#include "quantization/code_type.hpp"
#include "quantization/mapping.hpp"

namespace bundled::quantization {

inline constexpr int64_t kDefaultGroupSize = 32;  // the manifest's

inline constexpr float kLeastScale = std::numeric_limits<float>::min();
inline constexpr float kOffsetEps = 1e-6F;

inline Blocks ParseGranularity(Shape shape, std::string_view granularity, int64_t group_size) {
  const size_t chosen = Choose("granularity", granularity, {"tensor", "row", "group"});
  if (chosen != 2 && group_size != kDefaultGroupSize) {
    Refuse({"group_size=", group_size, " would be ignored with granularity='", granularity,
            "'; pass granularity='group' too"});
  }
  return chosen == 0   ? Blocks::PerTensor(shape)
         : chosen == 1 ? Blocks::PerRow(shape)
                       : Blocks::PerGroup(shape, group_size);
}

// A float offset always spans the block's own range.
inline Mapping MappingFor(CodeType type, Mapping asked) {
  return type.float_offset ? Mapping::kAsymmetric : asked;
}
inline float DefaultEps(CodeType type) { return type.float_offset ? kOffsetEps : kLeastScale; }

inline bool IsUsableScale(double scale) {
  return scale >= kLeastScale && scale <= std::numeric_limits<float>::max();
}

inline Mapping ParseMapping(std::string_view mapping, CodeType type, std::string_view dtype) {
  const auto asked =
      static_cast<Mapping>(Choose("mapping", mapping, {"symmetric", "no_clipping", "asymmetric"}));
  if (asked == Mapping::kNoClipping && !type.is_signed()) {
    Refuse({"the mapping 'no_clipping' needs a signed dtype, not ", dtype});
  }
  return asked;
}

inline float ParseEps(std::optional<double> eps, CodeType type) {
  if (eps && !IsUsableScale(*eps)) Refuse({"eps must be a finite float32 of at least 2^-126, not ", *eps});
  return eps ? static_cast<float>(*eps) : DefaultEps(type);
}

inline void RequireStorage(const Tensor& codes, CodeType type, std::string_view dtype) {
  if (codes.dtype() != type.storage()) {
    RefuseType({"codes of dtype '", dtype, "' are stored as ", type.storage(), ", but these are ",
                codes.dtype(), "; pass the dtype that they were quantized to"});
  }
}

// For the caller's parameters, and values of this shape.
inline Blocks BlocksOfParameters(CodeType type, Shape values, const Tensor& scale, const Tensor& zero_point) {
  if (!SameShape(scale.shape(), zero_point.shape())) {
    Refuse({"zero_point must have the shape of scale, ", scale.shape(), ", not ", zero_point.shape()});
  }
  Blocks blocks = Blocks::OfScale(values, scale.shape());
  RequireFloats(scale, "scale");
  const lazyplug::DType dtype = zero_point.dtype();
  if (type.float_offset) {
    RequireFloatOffsets(zero_point, "zero_point");
    RequireFloats(zero_point, "zero_point");
  } else if (dtype != lazyplug::kInt32 && dtype != lazyplug::kInt64 && dtype != lazyplug::kInt8 &&
             dtype != lazyplug::kUint8) {
    RefuseType({"zero_point must be int32, int64, int8 or uint8, not ", dtype,
                "; only offset_uint4 has a float one"});
  }
  return blocks;
}

}  // namespace bundled::quantization
