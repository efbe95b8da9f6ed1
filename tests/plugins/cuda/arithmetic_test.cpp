// The arithmetic of the CUDA kernels, run on the CPU, against the CPU's plugins. Floats compare as bits.

#include <algorithm>
#include <limits>
#include <numeric>

#include "cuda/arithmetic/addition.hpp"
#include "cuda/arithmetic/affine_scheme.hpp"
#include "cuda/arithmetic/float8_scheme.hpp"
#include "plugins/variant_test.hpp"

namespace {

using namespace bundled::cuda;
using lazyplug::MutableTensor;
using Scaling = Float8Scheme::Scaling;
using Mapping = AffineScheme::Mapping;

const std::pair<Text, Float8Scheme> kFormats[] = {{"e4m3fn", {3, 7, 0x7e, 448, false}},
                                                  {"e5m2", {2, 15, 0x7b, 57344, false}},
                                                  {"e4m3fnuz", {3, 8, 0x7f, 240, true}},
                                                  {"e5m2fnuz", {2, 16, 0x7f, 57344, true}}};
const std::pair<Text, AffineScheme> kCodeTypes[] = {
    {"int8", {8, -128, 127}}, {"uint8", {8, 0, 255}},          {"int4", {4, -8, 7}},
    {"uint4", {4, 0, 15}},    {"narrow_int8", {8, -127, 127}}, {"offset_uint4", {4, 0, 15, true}}};

// Every sign, exponent and first seven bits of the mantissa, which are all that a code or a tie has; then
// nothing, the least, and the most. Any other float32 rounds as one of these does.
template <class Real>
std::vector<Real> EveryKindOfValue() {
  std::vector<Real> values;
  for (uint32_t high = 0; high < 1 << 16; ++high) {
    const Real value = WidenBfloat16(high);
    for (const int step : {0, 1, -1}) values.push_back(BitCast<Real>(BitsOf(value) + step));
  }
  return values;
}

template <class T>
std::vector<T> EveryCode() {
  std::vector<T> codes(size_t{1} << 8 * sizeof(T));
  std::iota(codes.begin(), codes.end(), 0);
  return codes;
}

// Rows of four, of every size from the subnormal to the greatest: around zero, on one side of it, and flat.
template <class Real>
std::vector<Real> Rows() {
  std::mt19937 random(7);
  std::uniform_real_distribution<Real> uniform(-1, 1);
  std::vector<Real> values(4);
  for (int exponent = -150; exponent < 126; ++exponent) {
    for (const auto& [centre, spread] : {std::pair<Real, Real>{0, 1}, {1, 0.5}, {-1, 0.5}, {1, 0}}) {
      for (int i = 0; i < 4; ++i) values.push_back(std::ldexp(centre + spread * uniform(random), exponent));
    }
  }
  return values;
}

template <class Scheme, class Real>
BlockParameters ChooseForRow(const Scheme& scheme, const std::vector<Real>& values, size_t row) {
  const auto [least, greatest] = std::ranges::minmax(std::span(values).subspan(4 * row, 4));
  return scheme.Choose(least, greatest);
}

uint32_t Code(const auto& scheme, float x, BlockParameters block) { return scheme.Encode({x}, block); }
uint32_t Code(const auto& scheme, double x, BlockParameters block) { return scheme.EncodeWide(x, block); }

template <class Ours>
testing::AssertionResult SameBits(const Tensor& expected, const Ours& ours) {
  const auto* bytes = expected.data<char>();
  for (int64_t i = 0, size = expected.size(); i < size; ++i) {
    const auto found = ours(i);
    if (std::memcmp(&found, bytes + i * sizeof found, sizeof found) != 0)  // NOLINT: the bits are the point
      return testing::AssertionFailure() << "element " << i << " is " << +found;
  }
  return testing::AssertionSuccess();
}

class CudaArithmetic : public testing::Test {
 protected:
  template <class Real>
  void ExpectSameCodes(const std::vector<Real>& x) {
    for (auto [format, scheme] : kFormats) {
      for (const bool saturate : {false, true}) {
        scheme.saturate = saturate;
        const auto codes = Call<Tensor>(cpu_, "float8.encode", ViewOf(x), format, saturate);
        ASSERT_TRUE(
            SameBits(codes, [&, scheme = scheme](size_t i) -> uint8_t { return Code(scheme, x[i], {}); }))
            << format << saturate;
      }
    }
  }

  template <class Real>
  void ExpectSameFloat8Scaling(Text format, Float8Scheme scheme) {
    using Pair = std::tuple<Tensor, Tensor>;
    const Text convention = scheme.scaling == Scaling::kTraining ? "training" : "inference";
    const std::vector<Real> rows = Rows<Real>();
    const Pair chosen = Call<Pair>(cpu_, "float8.quantize", ViewOf(rows, {std::ssize(rows) / 4, 4}), format,
                                   Text("row"), convention, scheme.power_of_two);
    const auto block = [&](size_t row) { return ChooseForRow(scheme, rows, row); };
    EXPECT_TRUE(SameBits(get<1>(chosen), [&](size_t row) { return block(row).scale; }));
    EXPECT_TRUE(
        SameBits(get<0>(chosen), [&](size_t i) -> uint8_t { return Code(scheme, rows[i], block(i / 4)); }));

    static const std::vector<Real> x = EveryKindOfValue<Real>();
    const Floats scale = {0.3F};
    const Pair given =
        Call<Pair>(cpu_, "float8.quantize", ViewOf(x), format, Text("row"), convention, false, ViewOf(scale));
    EXPECT_TRUE(SameBits(get<0>(given), [&](size_t i) -> uint8_t { return Code(scheme, x[i], {scale[0]}); }));
  }

  // The CPU's codes, one to a byte.
  Tensor Unpacked(const Tensor& codes, Text dtype, const AffineScheme& scheme) {
    return scheme.bits == 8 ? codes : Call<Tensor>(cpu_, "quantization.unpack", codes, dtype);
  }

  template <class Real>
  void ExpectSameAffine(Text dtype, AffineScheme scheme) {
    const std::vector<Real> rows = Rows<Real>();
    const Tensor matrix = ViewOf(rows, {std::ssize(rows) / 4, 4});
    const auto block = [&](size_t row) { return ChooseForRow(scheme, rows, row); };
    scheme.eps = 0x1p-126F;
    for (const Text mapping : {"symmetric", "no_clipping", "asymmetric"}) {
      if (mapping == "no_clipping" && scheme.min == 0) continue;
      scheme.mapping = mapping == "asymmetric" || scheme.float_offset ? Mapping::kAsymmetric
                       : mapping == "symmetric"                       ? Mapping::kSymmetric
                                                                      : Mapping::kNoClipping;
      const auto [scale, zero] = Call<std::tuple<Tensor, Tensor>>(
          cpu_, "quantization.choose_params", matrix, dtype, mapping, Text("row"), int64_t{32}, 0x1p-126);
      EXPECT_TRUE(SameBits(scale, [&](size_t row) { return block(row).scale; })) << mapping;
      EXPECT_TRUE(SameBits(zero, [&](size_t row) -> uint32_t {
        return scheme.float_offset ? BitsOf(block(row).offset) : block(row).zero;
      })) << mapping;
      const auto codes = Call<Tensor>(cpu_, "quantization.quantize_with", matrix, scale, zero, dtype);
      EXPECT_TRUE(SameBits(Unpacked(codes, dtype, scheme), [&](size_t i) -> uint8_t {
        return Code(scheme, rows[i], block(i / 4));
      })) << mapping;
    }

    static const std::vector<Real> x = EveryKindOfValue<Real>();
    const BlockParameters given{0.5F, 3, 1.25F};  // many values are ties
    const auto codes = Call<Tensor>(cpu_, "quantization.quantize_with", ViewOf(x),
                                    Tensor::View(&given.scale, {1}), ZeroPoint(scheme, given), dtype);
    EXPECT_TRUE(SameBits(Unpacked(codes, dtype, scheme),
                         [&](size_t i) -> uint8_t { return Code(scheme, x[i], given); }));
  }

  static Tensor ZeroPoint(const AffineScheme& scheme, const BlockParameters& block) {
    return scheme.float_offset ? Tensor::View(&block.offset, {1}) : Tensor::View(&block.zero, {1});
  }

  template <class Addition, class Value>
  void ExpectSameSums(lazyplug::DType dtype, const std::vector<typename Addition::Element>& old,
                      Value value) {
    auto sums = old;
    const MutableTensor target(Tensor::View(sums.data(), dtype, {std::ssize(sums)}));
    Call<void>(cpu_, "kernel.foreach_add", std::vector{target}, Tensor::View(&value, {1}));
    const Addition add(Number::Of(value));
    EXPECT_TRUE(SameBits(target, [&](size_t i) { return add(old[i]); })) << dtype.name() << " + " << value;
  }

  template <class Value>
  void ExpectSameFloatSums(Value value) {
    ExpectSameSums<HalfAddition<Bfloat16>>(lazyplug::kBfloat16, EveryCode<uint16_t>(), value);
    ExpectSameSums<HalfAddition<Float16>>(lazyplug::kFloat16, EveryCode<uint16_t>(), value);
    ExpectSameSums<FloatAddition<float>>(lazyplug::kFloat32, {0, -0.0F, 1, 0x1p-149F, INFINITY, -NAN}, value);
    ExpectSameSums<FloatAddition<double>>(lazyplug::kFloat64, {0, -0.0, 1, 0x1p-1074, INFINITY, -NAN}, value);
  }

  lazyplug::Registry cpu_ = OpenBundled();
};

TEST_F(CudaArithmetic, EncodesEveryKindOfValue) {
  ExpectSameCodes(EveryKindOfValue<float>());
  ExpectSameCodes(EveryKindOfValue<double>());
}

TEST_F(CudaArithmetic, WidensEveryFloat16) {
  const std::vector<uint16_t> halves = EveryCode<uint16_t>();
  const Tensor scales = Tensor::View(halves.data(), lazyplug::kFloat16, {1 << 16, 1});
  const Bytes ones(1 << 16, 0x38);
  EXPECT_TRUE(SameBits(Call<Tensor>(cpu_, "float8.dequantize", ViewOf(ones, {1 << 16, 1}), scales),
                       [](size_t i) { return 1.0F * WithNanOfCpu(WidenFloat16(i), WidenFloat16(i), 1.0F); }));
}

TEST_F(CudaArithmetic, DecodesEveryFloat8Code) {
  const Bytes codes = EveryCode<uint8_t>();
  for (const auto& format : kFormats) {
    Float8Scheme scheme = format.second;
    EXPECT_TRUE(SameBits(Call<Tensor>(cpu_, "float8.decode", ViewOf(codes), format.first), [&](size_t i) {
      return scheme.Decode(i, {});
    })) << format.first;
    for (const Text convention : {"inference", "training"}) {
      scheme.scaling = convention == "training" ? Scaling::kTraining : Scaling::kInference;
      for (const float scale : {0.3F, 0x1p-126F, 3e38F, 0.0F, INFINITY}) {
        const auto values = Call<Tensor>(cpu_, "float8.dequantize", ViewOf(codes), Tensor::View(&scale, {1}),
                                         format.first, convention);
        EXPECT_TRUE(SameBits(values, [&](size_t i) { return scheme.Decode(i, {scale}); }))
            << format.first << scale;
      }
    }
  }
}

TEST_F(CudaArithmetic, ScalesFloat8) {
  for (auto [format, scheme] : kFormats) {
    SCOPED_TRACE(format);
    for (const Scaling scaling : {Scaling::kInference, Scaling::kTraining}) {
      scheme.scaling = scaling;
      scheme.power_of_two = scaling == Scaling::kTraining && scheme.unsigned_zero;
      ExpectSameFloat8Scaling<float>(format, scheme);
      ExpectSameFloat8Scaling<double>(format, scheme);
    }
  }
}

TEST_F(CudaArithmetic, QuantizesToIntegers) {
  for (const auto& [dtype, scheme] : kCodeTypes) {
    SCOPED_TRACE(dtype);
    ExpectSameAffine<float>(dtype, scheme);
    ExpectSameAffine<double>(dtype, scheme);
  }
}

TEST_F(CudaArithmetic, DecodesEveryIntegerCode) {
  const Bytes bytes = EveryCode<uint8_t>();
  for (const auto& type : kCodeTypes) {
    const AffineScheme& scheme = type.second;
    const Tensor codes =
        Tensor::View(bytes.data(), scheme.min < -8 ? lazyplug::kInt8 : lazyplug::kUint8, {256});
    for (const float scale : {0.3F, 0x1p-126F, 3e38F, INFINITY, NAN}) {
      const BlockParameters block{scale, 3, -0.7F};
      const auto values = Call<Tensor>(cpu_, "quantization.dequantize", codes, Tensor::View(&scale, {1}),
                                       ZeroPoint(scheme, block), type.first);
      EXPECT_TRUE(SameBits(
          values,
          [&](size_t i) { return scheme.Decode(scheme.bits == 8 ? i : i / 2 >> i % 2 * 4 & 15, block); }))
          << type.first << scale;
    }
  }
}

TEST_F(CudaArithmetic, GivesABlockThatTheCpuRefusesANanScale) {
  for (const float bad : {NAN, INFINITY}) {
    EXPECT_TRUE(std::isnan(kFormats[0].second.Choose(0.0F, bad).scale));
    EXPECT_TRUE(std::isnan(kCodeTypes[0].second.Choose(-bad, 1.0F).scale));
  }
  EXPECT_TRUE(std::isnan(kFormats[0].second.Choose(0.0, 1e39).scale));
  AffineScheme asymmetric = kCodeTypes[0].second;
  asymmetric.mapping = Mapping::kAsymmetric;
  EXPECT_TRUE(std::isnan(asymmetric.Choose(-3e38F, 3e38F).scale));
}

TEST_F(CudaArithmetic, AddsToEveryHalf) {
  // Several would round otherwise by way of the nearest float32, or the nearest float64.
  for (const double value : {0.1, -0.0, 1 + 0x1p-8 + 0x1p-40, 1 + 0x1p-11 + 0x1p-40, 0x1p-134 + 0x1p-170,
                             65520.0, 1e300, -std::numeric_limits<double>::infinity()})
    ExpectSameFloatSums(value);
  constexpr int64_t kOne = 1;
  for (const int64_t value :
       {-kOne, -(kOne << 60) - (kOne << 52) - 1, (kOne << 60) + (kOne << 36) + 1, INT64_MIN})
    ExpectSameFloatSums(value);
  ExpectSameFloatSums(UINT64_MAX);
}

TEST_F(CudaArithmetic, IntegersWrap) {
  for (const int64_t value : {int64_t{-1}, int64_t{70000}, INT64_MAX}) {
    ExpectSameSums<IntegerAddition<uint8_t>>(lazyplug::kInt8, EveryCode<uint8_t>(), value);
    ExpectSameSums<IntegerAddition<uint16_t>>(lazyplug::kUint16, EveryCode<uint16_t>(), value);
    ExpectSameSums<IntegerAddition<uint32_t>>(lazyplug::kInt32, {0, INT32_MAX, UINT32_MAX}, value);
    ExpectSameSums<IntegerAddition<uint64_t>>(lazyplug::kInt64, {0, INT64_MAX, UINT64_MAX}, value);
  }
}

}  // namespace
