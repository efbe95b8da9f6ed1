// MX formats: 32 elements share one byte k, which stands for 2^(k - 127).

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/block_scan.hpp"
#include "common/nibbles.hpp"
#include "float8/functions.hpp"
#include "float8/runs.hpp"

namespace bundled::float8 {
namespace {

constexpr size_t kMxBlock = 32;
constexpr int kNanScale = 255;
constexpr int32_t kLeastScaleBits = 0x00400000;  // 2^-127 is a subnormal float

Minifloat ParseMxElement(std::string_view format) {
  constexpr Minifloat kFormats[] = {kE4m3fn, kE5m2, kE2m1};
  return kFormats[Choose("format", format, {"e4m3fn", "e5m2", "e2m1"})];
}

Blocks MxBlocks(Shape values) {
  if (ColumnCount(values) % kMxBlock != 0) {
    Refuse({"MX formats need a last axis that is a multiple of 32, but the values have shape ", values});
  }
  return Blocks::PerGroup(values, kMxBlock);
}

float ValueOfScale(int k) {
  if (k == kNanScale) return std::numeric_limits<float>::quiet_NaN();
  return std::bit_cast<float>(k == 0 ? kLeastScaleBits : k << 23);
}

class MxQuantizer final : public BlockQuantizer {
 public:
  MxQuantizer(Minifloat format, bool round_up, uint8_t* scales, uint8_t* codes)
      : format_(format), round_up_(round_up), scales_(scales), codes_(codes) {}

  void Choose(size_t first_block, size_t count, const float*, const float* amax) const override {
    const int max_exponent = (std::bit_cast<int32_t>(format_.max) >> 23) - 127;
    const float per_max = 1 / format_.max;
    for (size_t i = 0; i < count; ++i) {
      const int exponent = std::bit_cast<int32_t>(amax[i]) >> 23;
      int k = std::max(exponent - max_exponent, 0);
      if (exponent == kNanScale) {
        k = kNanScale;
      } else if (round_up_) {
        const auto needed = std::bit_cast<int32_t>(amax[i] * per_max);
        k = needed <= kLeastScaleBits ? 0 : (needed + 0x7fffff) >> 23;
      }
      scales_[first_block + i] = static_cast<uint8_t>(k);
    }
  }

  void ChooseWide(size_t block, const DoubleRange& range) const override {
    int k = kNanScale;
    if (range.fits_float32()) {
      const double amax = std::max(range.magnitude(), 0x1p-200);  // zero has no exponent
      int exponent = std::ilogb(amax) - std::ilogb(format_.max);
      if (round_up_ && std::ldexp(double{format_.max}, exponent) < amax) ++exponent;
      k = std::max(exponent + 127, 0);
    }
    scales_[block] = static_cast<uint8_t>(k);
  }

  void Encode(Stream values, size_t begin, size_t count) const override { EncodeRuns(values, begin, count); }
  void EncodeWide(const double* values, size_t begin, size_t count) const override {
    EncodeRuns(values, begin, count);
  }

 private:
  template <class Values>
  void EncodeRuns(Values values, size_t begin, size_t count) const {
    WriteCodes(codes_, format_.bits, begin, count, [&](uint8_t* codes) {
      const Minifloat format = format_;
      for (size_t i = 0; i < count; i += kMxBlock) {
        const int k = scales_[(begin + i) / kMxBlock];
        if (k == kNanScale) {
          std::fill_n(codes + i, kMxBlock, 0);
        } else {
          EncodeRun<Scaling::kMultiply>(values + i, kMxBlock, ValueOfScale(254 - k), format, true, codes + i);
        }
      }
    });
  }

  Minifloat format_;
  bool round_up_;
  uint8_t* scales_;
  uint8_t* codes_;
};

}  // namespace

std::tuple<Tensor, Tensor> MxQuantize(Context context, const Tensor& x, std::string_view format,
                                      std::string_view rounding) {
  const Minifloat element = ParseMxElement(format);
  const bool round_up = Choose("rounding", rounding, {"floor", "rceil"}) == 1;
  const FloatInput input(context, x, "x");
  const Blocks blocks = MxBlocks(x.shape());
  const MutableTensor codes = context.NewTensor(lazyplug::kUint8, PackedShape(x.shape(), element.bits));
  const MutableTensor scales = context.NewTensor(lazyplug::kUint8, blocks.shape);
  QuantizeBlocks(context, input, blocks, Measure::kMagnitude,
                 MxQuantizer(element, round_up, scales.data<uint8_t>(), codes.data<uint8_t>()));
  return {codes, scales};
}

Tensor MxDequantize(Context context, const Tensor& codes, const Tensor& scale, std::string_view format,
                    const Out& out) {
  const Minifloat element = ParseMxElement(format);
  RequireDType(codes, "codes", lazyplug::kUint8);
  RequireDType(scale, "scale", lazyplug::kUint8);
  const std::vector<int64_t> shape = UnpackedShape(codes.shape(), element.bits);
  const Blocks blocks = MxBlocks(shape);
  if (!SameShape(scale.shape(), blocks.shape)) {
    Refuse({"scale must have shape ", Shape(blocks.shape), " for ", format, " codes of shape ", codes.shape(),
            ", not ", scale.shape()});
  }
  const Input<uint8_t> code_input(context, codes);
  const Input<uint8_t> scale_input(scale);
  const Output<float> values(context, lazyplug::kFloat32, shape, out, {{"codes", codes}, {"scale", scale}});
  ForEachPiece(context, blocks.count * kMxBlock, [&](size_t begin, size_t count) {
    uint8_t code_buffer[kPiece];
    uint8_t scale_buffer[kPiece / kMxBlock];
    const uint8_t* piece = ReadCodes(code_input, element.bits, false, begin, count, code_buffer);
    const uint8_t* scales = scale_input.Read(begin / kMxBlock, count / kMxBlock, scale_buffer);
    float* to = values.data() + begin;
    const Minifloat source = element;
    for (size_t i = 0; i < count; i += kMxBlock) {
      DecodeRun<Scaling::kMultiply>(piece + i, kMxBlock, ValueOfScale(scales[i / kMxBlock]), source, to + i);
    }
  });
  return values.Finish();
}

}  // namespace bundled::float8
