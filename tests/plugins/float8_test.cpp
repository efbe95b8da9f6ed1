#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <tuple>

#include "plugins/variant_test.hpp"

namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A format by its definition, with no bit tricks.
struct Format {
  float Decode(uint8_t code) const {
    const int magnitude = code & 0x7f;
    if (name == "e5m2" && magnitude == 0x7c) return code & 0x80 ? -kInfinity : kInfinity;
    if (magnitude > top || (name.ends_with("uz") && code == 0x80)) return NAN;
    const int exponent = magnitude >> mantissa_bits;
    const int mantissa = magnitude % (1 << mantissa_bits) + (exponent == 0 ? 0 : 1 << mantissa_bits);
    const float value =
        std::ldexp(static_cast<float>(mantissa), std::max(exponent, 1) - bias - mantissa_bits);
    return code & 0x80 ? -value : value;
  }

  uint8_t Encode(float x, bool saturate) const {
    const bool unsigned_zero = name.ends_with("uz");
    const int sign = std::signbit(x) ? 0x80 : 0;
    if (std::isnan(x)) return unsigned_zero ? 0x80 : 0x7f | sign;
    const double magnitude = std::min<double>(std::abs(x), 1e9);
    const int exponent = magnitude == 0 ? 1 - bias : std::max(std::ilogb(magnitude), 1 - bias);
    const int code = ((exponent + bias - 1) << mantissa_bits) +
                     static_cast<int>(std::nearbyint(std::ldexp(magnitude, mantissa_bits - exponent)));
    if (code > top) return saturate ? top | sign : overflow | sign;
    return code == 0 && unsigned_zero ? 0 : code | sign;
  }

  Text name;
  int mantissa_bits;
  int bias;
  int top;
  int overflow;
};

constexpr Format kFormats[] = {{"e4m3fn", 3, 7, 0x7e, 0x7f},
                               {"e5m2", 2, 15, 0x7b, 0x7c},
                               {"e4m3fnuz", 3, 8, 0x7f, 0x80},
                               {"e5m2fnuz", 2, 16, 0x7f, 0x80}};

class Float8 : public EachVariant {};
INSTANTIATE_TEST_SUITE_P(, Float8, kVariants, testing::PrintToStringParamName());

TEST_P(Float8, WorkedValues) {
  const Floats x = {1, 0.1F, 17, 19, 0x1p-10F, 0x1.8p-9F, 448, 465, 61440, kInfinity, -0.0F};
  const Bytes expected[] = {{0x38, 0x1d, 0x58, 0x5a, 0x00, 0x02, 0x7e, 0x7f, 0x7f, 0x7f, 0x80},
                            {0x3c, 0x2e, 0x4c, 0x4d, 0x14, 0x1a, 0x5f, 0x5f, 0x7c, 0x7c, 0x80},
                            {0x40, 0x25, 0x60, 0x62, 0x01, 0x03, 0x80, 0x80, 0x80, 0x80, 0x00},
                            {0x40, 0x32, 0x50, 0x51, 0x18, 0x1e, 0x63, 0x63, 0x80, 0x80, 0x00}};
  for (size_t i = 0; i < std::size(kFormats); ++i) {
    EXPECT_EQ(Elements<uint8_t>(Invoke<Tensor>("float8.encode", ViewOf(x), kFormats[i].name, false)),
              expected[i]);
  }
}

TEST_P(Float8, EncodesAtAndBesideEveryBoundary) {
  Floats x;
  for (uint32_t high = 0; high < 1U << 13; ++high) {
    for (uint32_t low : {0U, 1U, (1U << 19) - 1}) x.push_back(std::bit_cast<float>(high << 19 | low));
  }
  for (const Format& format : kFormats) {
    for (bool saturate : {false, true}) {
      Bytes expected;
      for (float value : x) expected.push_back(format.Encode(value, saturate));
      EXPECT_EQ(Elements<uint8_t>(Invoke<Tensor>("float8.encode", ViewOf(x), format.name, saturate)),
                expected)
          << format.name;
    }
  }
}

TEST_P(Float8, DecodesEveryCode) {
  Bytes codes(259);
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = i;
  for (const Format& format : kFormats) {
    const Floats values = Elements<float>(Invoke<Tensor>("float8.decode", ViewOf(codes), format.name));
    for (size_t i = 0; i < codes.size(); ++i) {
      const float expected = format.Decode(codes[i]);
      EXPECT_TRUE(std::isnan(expected) ? std::isnan(values[i]) : values[i] == expected)
          << format.name << " " << i;
    }
  }
}

TEST_P(Float8, WidensSixteenBitInput) {
  // An e5m2 code is the high byte of a float16, and every e5m2 value is a bfloat16.
  Bytes codes;
  std::vector<uint16_t> halves;
  std::vector<uint16_t> brains;
  for (int code = 0; code < 256; ++code) {
    if ((code & 0x7f) > 0x7c) continue;
    codes.push_back(code);
    halves.push_back(code << 8);
    brains.push_back(std::bit_cast<uint32_t>(kFormats[1].Decode(code)) >> 16);
  }
  for (const Tensor& x : {Tensor::View(halves.data(), lazyplug::kFloat16, {std::ssize(codes)}),
                          Tensor::View(brains.data(), lazyplug::kBfloat16, {std::ssize(codes)})}) {
    EXPECT_EQ(Elements<uint8_t>(Invoke<Tensor>("float8.encode", x, Text("e5m2"), false)), codes);
  }
}

TEST_P(Float8, ScalesEachRow) {
  constexpr int64_t kColumns = 37;
  const Floats x = Gaussian(5 * kColumns);
  const auto [codes, scales] =
      Invoke<std::tuple<Tensor, Tensor>>("float8.quantize", ViewOf(x, {5, kColumns}));
  const Floats restored = Elements<float>(Invoke<Tensor>("float8.dequantize", codes, scales));
  for (size_t i = 0; i < x.size(); ++i) {
    float amax = 0;
    for (size_t column = 0; column < kColumns; ++column)
      amax = std::max(amax, std::abs(x[i - i % kColumns + column]));
    const float scale = amax / 448;
    ASSERT_EQ(restored[i], kFormats[0].Decode(kFormats[0].Encode(x[i] / scale, true)) * scale) << i;
  }
}

TEST_P(Float8, MxBlocksShareAPowerOfTwo) {
  Floats x(96, 0);
  std::ranges::copy(Floats{112, -40, 4.1F, 20}, x.begin() + 32);
  x[70] = kInfinity;
  const auto [codes, scales] =
      Invoke<std::tuple<Tensor, Tensor>>("float8.mx_quantize", ViewOf(x), Text("e2m1"));
  EXPECT_EQ(Elements<uint8_t>(scales), (Bytes{0, 131, 255}));
  const Floats restored =
      Elements<float>(Invoke<Tensor>("float8.mx_dequantize", codes, scales, Text("e2m1")));
  EXPECT_EQ(Floats(restored.begin() + 31, restored.begin() + 37), (Floats{0, 96, -32, 8, 16, 0}));
  EXPECT_TRUE(std::isnan(restored[64]));
}

TEST_P(Float8, MultipliesScaledMatrices) {
  constexpr int64_t kDepth = 70;
  constexpr int64_t kColumns = 19;
  for (int64_t rows : {1, 7}) {
    Bytes a;
    Bytes b;
    for (float value : Gaussian(rows * kDepth)) a.push_back(kFormats[0].Encode(value, true));
    for (float value : Gaussian(kDepth * kColumns)) b.push_back(kFormats[0].Encode(value, true));
    const Floats scale = {0.5F};
    const Floats y =
        Elements<float>(Invoke<Tensor>("float8.scaled_mm", ViewOf(a, {rows, kDepth}),
                                       ViewOf(b, {kDepth, kColumns}), ViewOf(scale), ViewOf(scale)));
    for (int64_t i = 0; i < rows * kColumns; ++i) {
      double sum = 0;
      for (int64_t k = 0; k < kDepth; ++k) {
        sum += kFormats[0].Decode(a[i / kColumns * kDepth + k]) *
               kFormats[0].Decode(b[k * kColumns + i % kColumns]);
      }
      ASSERT_NEAR(y[i], sum / 4, 1e-5) << i;
    }
  }
}

}  // namespace
