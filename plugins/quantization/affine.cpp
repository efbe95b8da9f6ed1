#include "quantization/affine.hpp"

#include <cmath>

#include "common/block_scan.hpp"
#include "common/nibbles.hpp"
#include "common/rounding.hpp"
#include "quantization/functions.hpp"

namespace bundled::quantization {
namespace {

// A scale that was chosen for the values keeps them in range. Under a given one they may be huge, or NaN,
// which becomes the zero point.
template <bool kGiven>
HWY_INLINE void EncodeAffine(Stream values, size_t count, float scale, int32_t zero, CodeType type,
                             uint8_t* codes) {
  const float reciprocal = 1 / scale;
  ForEachVector(count, [=](auto d, size_t i) {
    const IntsOf<decltype(d)> di;
    auto steps = hn::Mul(values.Load(d, i), hn::Set(d, reciprocal));
    if constexpr (kGiven) {
      steps = hn::IfThenElseZero(hn::Eq(steps, steps), steps);
      steps = hn::Min(hn::Max(steps, hn::Set(d, -256)), hn::Set(d, 256));
    }
    const auto code = hn::Add(RoundToInt(d, steps), hn::Set(di, zero));
    StoreBytes(hn::Min(hn::Max(code, hn::Set(di, type.min)), hn::Set(di, type.max)), d, codes + i);
  });
}

// A NaN becomes 8, which stands for the offset.
HWY_INLINE void EncodeOffset(Stream values, size_t count, float scale, float offset, uint8_t* codes) {
  const float origin = offset - 8 * scale;
  ForEachVector(count, [=](auto d, size_t i) {
    auto steps = hn::Div(hn::Sub(values.Load(d, i), hn::Set(d, origin)), hn::Set(d, scale));
    steps = hn::IfThenElse(hn::Eq(steps, steps), steps, hn::Set(d, 8));
    StoreBytes(RoundToInt(d, hn::Min(hn::Max(steps, hn::Zero(d)), hn::Set(d, 15))), d, codes + i);
  });
}

class AffineQuantizer final : public BlockQuantizer {
 public:
  // Chooses the parameters. With no `codes`, that is all.
  AffineQuantizer(const Parameters& parameters, uint8_t* codes, Mapping mapping, float eps, const char* name)
      : parameters_(parameters), codes_(codes), mapping_(mapping), eps_(eps), name_(name) {}
  AffineQuantizer(const Parameters& given, uint8_t* codes)
      : parameters_(given), codes_(codes), given_(true) {}

  void Run(Context context, const FloatInput& input) const {
    const Measure measure = mapping_ == Mapping::kSymmetric ? Measure::kMagnitude : Measure::kRange;
    QuantizeBlocks(context, input, parameters_.blocks, measure, *this);
  }

  void Choose(size_t first_block, size_t count, const float* least, const float* greatest) const override {
    ChooseParameters(parameters_, mapping_, eps_, name_, first_block, count, least, greatest);
  }

  void Encode(Stream values, size_t begin, size_t count) const override {
    if (codes_ == nullptr) return;
    const CodeType type = parameters_.type;
    const float* scales = parameters_.scale.data<float>();
    const int32_t* zeros = parameters_.zero_point.data<int32_t>();
    const float* offsets = parameters_.zero_point.data<float>();
    WriteCodes(codes_, type.bits, begin, count, [=, this](uint8_t* codes) {
      const size_t size = parameters_.blocks.size;
      if (type.float_offset) {
        ForEachBlockRun(begin, count, size, [=](size_t block, size_t done, size_t length) INLINE_LAMBDA {
          EncodeOffset(values + done, length, scales[block], offsets[block], codes + done);
        });
      } else if (given_) {
        ForEachRun(begin, count, size, [=](size_t block, size_t done, size_t length) {
          EncodeAffine<true>(values + done, length, scales[block], zeros[block], type, codes + done);
        });
      } else {
        ForEachBlockRun(begin, count, size, [=](size_t block, size_t done, size_t length) INLINE_LAMBDA {
          EncodeAffine<false>(values + done, length, scales[block], zeros[block], type, codes + done);
        });
      }
    });
  }

  void ChooseWide(size_t block, const DoubleRange& range) const override {
    ChooseParameters(parameters_, mapping_, eps_, name_, block, range);
  }

  // Divides in float64, and leaves the float32 encoders only the rounding.
  void EncodeWide(const double* values, size_t begin, size_t count) const override {
    if (codes_ == nullptr) return;
    const CodeType type = parameters_.type;
    alignas(64) float steps[kPiece];
    WriteCodes(codes_, type.bits, begin, count, [&](uint8_t* codes) {
      ForEachRun(begin, count, parameters_.blocks.size, [&](size_t block, size_t done, size_t length) {
        const double scale = parameters_.scale.data<float>()[block];
        const double origin = type.float_offset ? parameters_.zero_point.data<float>()[block] - 8 * scale : 0;
        NarrowToOdd(values + done, length, steps, [=](auto d, auto x) {
          return hn::Div(hn::Sub(x, hn::Set(d, origin)), hn::Set(d, scale));
        });
        if (type.float_offset) return EncodeOffset(Stream::AtHand(steps), length, 1, 8, codes + done);
        const int32_t zero = parameters_.zero_point.data<int32_t>()[block];
        EncodeAffine<true>(Stream::AtHand(steps), length, 1, zero, type, codes + done);
      });
    });
  }

 private:
  const Parameters& parameters_;
  uint8_t* codes_;
  bool given_ = false;
  Mapping mapping_{};
  float eps_ = 0;
  const char* name_ = nullptr;
};

template <class Code>
HWY_INLINE void DecodeAffine(const uint8_t* codes, size_t count, float scale, int32_t zero, float offset,
                             float* values) {
  ForEachVector(count, [=](auto d, size_t i) {
    const auto code = LoadBytes(d, reinterpret_cast<const Code*>(codes) + i);
    const auto steps = hn::ConvertTo(d, hn::Sub(code, hn::Set(IntsOf<decltype(d)>(), zero)));
    hn::StoreU(hn::Add(hn::Mul(steps, hn::Set(d, scale)), hn::Set(d, offset)), d, values + i);
  });
}

}  // namespace

Tensor QuantizeInto(Context context, const Tensor& x, const char* name, Mapping mapping, float eps,
                    const Parameters& parameters) {
  const FloatInput input(context, x, name);
  const CodeType type = parameters.type;
  MutableTensor codes = context.NewTensor(type.storage(), PackedShape(x.shape(), type.bits));
  AffineQuantizer(parameters, codes.data<uint8_t>(), MappingFor(type, mapping), eps, name)
      .Run(context, input);
  return codes;
}

std::tuple<Tensor, Tensor, Tensor> Quantize(Context context, const Tensor& x, std::string_view dtype,
                                            bool symmetric, std::string_view granularity,
                                            int64_t group_size) {
  const CodeType type = CodeType::Parse(dtype);
  const Parameters parameters(context, type, ParseGranularity(x.shape(), granularity, group_size));
  const Mapping mapping = symmetric ? Mapping::kSymmetric : Mapping::kAsymmetric;
  return {QuantizeInto(context, x, "x", mapping, DefaultEps(type), parameters), parameters.scale,
          parameters.zero_point};
}

std::tuple<Tensor, Tensor> ChooseParams(Context context, const Tensor& x, std::string_view dtype,
                                        std::string_view mapping, std::string_view granularity,
                                        int64_t group_size, std::optional<double> eps) {
  const CodeType type = CodeType::Parse(dtype);
  const Mapping asked = ParseMapping(mapping, type, dtype);
  const float least_scale = ParseEps(eps, type);
  const FloatInput input(context, x, "x");
  const Parameters parameters(context, type, ParseGranularity(x.shape(), granularity, group_size));
  AffineQuantizer(parameters, nullptr, MappingFor(type, asked), least_scale, "x").Run(context, input);
  return {parameters.scale, parameters.zero_point};
}

Tensor QuantizeWith(Context context, const Tensor& x, const Tensor& scale, const Tensor& zero_point,
                    std::string_view dtype, const Out& out) {
  const CodeType type = CodeType::Parse(dtype);
  const FloatInput input(context, x, "x");
  const Parameters parameters = Parameters::Given(context, type, x.shape(), scale, zero_point);
  for (size_t block = 0; block < parameters.blocks.count; ++block) {
    const float given = parameters.scale.data<float>()[block];
    if (!IsUsableScale(given)) Refuse({"scale must be finite and at least 2^-126, but holds ", given});
    if (type.float_offset && !std::isfinite(parameters.zero_point.data<float>()[block])) {
      Refuse({"zero_point must be finite, but holds ", parameters.zero_point.data<float>()[block]});
    }
  }
  const Output<uint8_t> codes(context, type.storage(), PackedShape(x.shape(), type.bits), out,
                              {{"x", x}, {"scale", scale}, {"zero_point", zero_point}});
  EncodeBlocks(context, input, AffineQuantizer(parameters, codes.data()));
  return codes.Finish();
}

Tensor Dequantize(Context context, const Tensor& codes, const Tensor& scale, const Tensor& zero_point,
                  std::string_view dtype) {
  const CodeType type = CodeType::Parse(dtype);
  RequireStorage(codes, type, dtype);
  const std::vector<int64_t> shape = UnpackedShape(codes.shape(), type.bits);
  const Parameters parameters = Parameters::Given(context, type, shape, scale, zero_point);
  const Input<uint8_t> input(context, codes);
  MutableTensor values = context.NewTensor(lazyplug::kFloat32, shape);
  ForEachPiece(context, values.size(), [&](size_t begin, size_t count) {
    uint8_t buffer[kPiece];
    const uint8_t* piece = ReadCodes(input, type.bits, type.is_signed(), begin, count, buffer);
    const float* scales = parameters.scale.data<float>();
    const void* zeros = parameters.zero_point.data();
    float* to = values.data<float>() + begin;
    ForEachBlockRun(
        begin, count, parameters.blocks.size, [=](size_t block, size_t done, size_t length) INLINE_LAMBDA {
          // Adding -0 changes no bit.
          const int32_t zero = type.float_offset ? 8 : static_cast<const int32_t*>(zeros)[block];
          const float offset = type.float_offset ? static_cast<const float*>(zeros)[block] : -0.0F;
          if (type.is_signed()) {
            DecodeAffine<int8_t>(piece + done, length, scales[block], zero, offset, to + done);
          } else {
            DecodeAffine<uint8_t>(piece + done, length, scales[block], zero, offset, to + done);
          }
        });
  });
  return values;
}

}  // namespace bundled::quantization
