// The integer types that values are quantized to.
#pragma once

#include <lazyplug/tensor.hpp>
#include <string_view>

#include "common/errors.hpp"

namespace bundled::quantization {

struct CodeType {
  static CodeType Parse(std::string_view dtype) {
    constexpr CodeType kTypes[] = {{8, -128, 127}, {8, 0, 255},    {4, -8, 7},
                                   {4, 0, 15},     {8, -127, 127}, {4, 0, 15, true}};
    return kTypes[Choose("dtype", dtype, {"int8", "uint8", "int4", "uint4", "narrow_int8", "offset_uint4"})];
  }

  bool is_signed() const { return min < 0; }
  lazyplug::DType storage() const { return bits == 8 && is_signed() ? lazyplug::kInt8 : lazyplug::kUint8; }
  lazyplug::DType zero_dtype() const { return float_offset ? lazyplug::kFloat32 : lazyplug::kInt32; }

  int bits;
  int min;
  int max;
  bool float_offset = false;  // a float offset stands in place of the integer zero point
};

}  // namespace bundled::quantization
