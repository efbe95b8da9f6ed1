// Tensorwise and rowwise scaling. An inference scale divides values on their way in; a training scale
// multiplies them.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "common/block_scan.hpp"
#include "float8/arguments.hpp"
#include "float8/functions.hpp"
#include "float8/runs.hpp"

namespace bundled::float8 {
namespace {

float TrainingScale(double amax, const Minifloat& format, bool power_of_two) {
  if (std::isnan(amax)) return static_cast<float>(amax);
  const auto scale = static_cast<float>(format.max / std::max(amax, 1e-12));
  return power_of_two ? std::bit_cast<float>(std::bit_cast<int32_t>(scale) & kExponentBits) : scale;
}

class ScaledQuantizer final : public BlockQuantizer {
 public:
  ScaledQuantizer(Minifloat format, bool training, bool power_of_two, const Blocks& blocks, float* scales,
                  uint8_t* codes)
      : format_(format),
        training_(training),
        power_of_two_(power_of_two),
        blocks_(blocks),
        scales_(scales),
        codes_(codes) {}

  void Choose(size_t first_block, size_t count, const float*, const float* amax) const override {
    for (size_t i = 0; i < count; ++i) {
      if (!std::isfinite(amax[i])) RefuseBlock(blocks_, first_block + i, "x", kNotFinite);
      scales_[first_block + i] = ScaleFor(amax[i]);
    }
  }

  void ChooseWide(size_t block, const DoubleRange& range) const override {
    range.RequireFloat32(blocks_, block, "x");
    scales_[block] = ScaleFor(range.magnitude());
  }

  void Encode(Stream values, size_t begin, size_t count) const override { EncodeRuns(values, begin, count); }
  void EncodeWide(const double* values, size_t begin, size_t count) const override {
    EncodeRuns(values, begin, count);
  }

 private:
  template <class T>
  float ScaleFor(T amax) const {
    if (training_) return TrainingScale(amax, format_, power_of_two_);
    return std::max(static_cast<float>(amax / format_.max), std::numeric_limits<float>::min());
  }

  template <class Values>
  void EncodeRuns(Values values, size_t begin, size_t count) const {
    ForEachRun(begin, count, blocks_.size, [&](size_t block, size_t done, size_t length) {
      uint8_t* codes = codes_ + begin + done;
      if (training_) {
        EncodeRun<Scaling::kMultiply>(values + done, length, scales_[block], format_, true, codes);
      } else {
        EncodeRun<Scaling::kDivide>(values + done, length, scales_[block], format_, true, codes);
      }
    });
  }

  Minifloat format_;
  bool training_;
  bool power_of_two_;
  const Blocks& blocks_;
  float* scales_;
  uint8_t* codes_;
};

}  // namespace

std::tuple<Tensor, Tensor> Quantize(Context context, const Tensor& x, std::string_view format,
                                    std::string_view granularity, std::string_view convention,
                                    bool power_of_two, const OptionalTensor& scale) {
  const Minifloat target = ParseFloat8(format);
  const bool training = IsTraining(convention);
  const Blocks blocks = BlocksToQuantize(x, granularity, training, power_of_two, scale);
  const FloatInput input(context, x, "x");
  const MutableTensor codes = context.NewTensor(lazyplug::kUint8, x.shape());
  const MutableTensor scales = context.NewTensor(lazyplug::kFloat32, blocks.shape);
  const ScaledQuantizer quantizer(target, training, power_of_two, blocks, scales.data<float>(),
                                  codes.data<uint8_t>());
  if (scale) {
    FloatInput(*scale, "scale").CopyTo(0, blocks.count, scales.data<float>());
    for (size_t block = 0; block < blocks.count; ++block) {
      const float given = scales.data<float>()[block];
      if (!(given > 0) || std::isinf(given)) Refuse({"scale must be positive and finite, but holds ", given});
    }
    EncodeBlocks(context, input, quantizer);
  } else {
    QuantizeBlocks(context, input, blocks, Measure::kMagnitude, quantizer);
  }
  return {codes, scales};
}

Tensor Dequantize(Context context, const Tensor& codes, const Tensor& scale, std::string_view format,
                  std::string_view convention, const Out& out) {
  const Minifloat source = ParseFloat8(format);
  const bool training = IsTraining(convention);
  const Blocks blocks = BlocksToDequantize(codes, scale);
  const std::vector<float> scales = FloatInput(scale, "scale").ToVector();
  const Input<uint8_t> input(context, codes);
  const Output<float> values(context, lazyplug::kFloat32, codes.shape(), out,
                             {{"codes", codes}, {"scale", scale}});
  ForEachPiece(context, codes.size(), [&](size_t begin, size_t count) {
    uint8_t buffer[kPiece];
    const uint8_t* piece = input.Read(begin, count, buffer);
    ForEachRun(begin, count, blocks.size, [&](size_t block, size_t done, size_t length) {
      float* to = values.data() + begin + done;
      if (training) {
        DecodeRun<Scaling::kDivide>(piece + done, length, scales[block], source, to);
      } else {
        DecodeRun<Scaling::kMultiply>(piece + done, length, scales[block], source, to);
      }
    });
  });
  return values.Finish();
}

Tensor AmaxToScale(Context context, const Tensor& amax, std::string_view format, bool power_of_two) {
  const Minifloat target = ParseFloat8(format);
  const FloatInput input(amax, "amax");
  MutableTensor scales = context.NewTensor(lazyplug::kFloat32, amax.shape());
  for (size_t i = 0; i < input.size(); ++i) {
    double wide = 0;
    float narrow = 0;
    const double value =
        input.doubles() != nullptr ? *input.doubles()->Read(i, 1, &wide) : *input.Read(i, 1, &narrow);
    if (value < 0) Refuse({"amax is a largest magnitude and cannot be negative, but holds ", value});
    scales.data<float>()[i] = TrainingScale(value, target, power_of_two);
  }
  return scales;
}

}  // namespace bundled::float8
