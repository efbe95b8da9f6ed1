#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <tuple>

#include "plugins/variant_test.hpp"

namespace {

using Quantized = std::tuple<Tensor, Tensor, Tensor>;

struct Range {
  Text dtype;
  float min;
  float max;
};

// What x stands for after quantization, in blocks of `size`.
Floats RoundTrip(const Floats& x, size_t size, const Range& range, bool symmetric) {
  Floats restored;
  for (size_t first = 0; first < x.size(); first += size) {
    const std::span block(&x[first], size);
    const auto [least, greatest] = std::ranges::minmax(block);
    const float low = std::min(least, 0.0F);
    const float high = std::max(greatest, 0.0F);
    if (range.dtype == "offset_uint4") {
      const float scale = std::max((greatest - least) / 15, 1e-6F);
      const float offset = least + 8 * scale;
      for (float value : block) {
        restored.push_back(
            (std::clamp(std::nearbyint((value - (offset - 8 * scale)) / scale), 0.0F, 15.0F) - 8) * scale +
            offset);
      }
      continue;
    }
    const float steps = range.max - range.min;
    const float scale = symmetric ? std::max(-low, high) / (steps / 2) : (high - low) / steps;
    const float zero = symmetric ? std::trunc((range.max + range.min + 1) / 2)
                                 : std::clamp(range.min - std::nearbyint(low / scale), range.min, range.max);
    for (float value : block) {
      restored.push_back(
          (std::clamp(std::nearbyint(value * (1 / scale)) + zero, range.min, range.max) - zero) * scale);
    }
  }
  return restored;
}

constexpr Range kRanges[] = {{"int8", -128, 127}, {"uint8", 0, 255},          {"int4", -8, 7},
                             {"uint4", 0, 15},    {"narrow_int8", -127, 127}, {"offset_uint4", 0, 15}};

class Quantization : public EachVariant {};
INSTANTIATE_TEST_SUITE_P(, Quantization, kVariants, testing::PrintToStringParamName());

TEST_P(Quantization, WorkedValues) {
  const Floats x = {-1, 0, 0.5F, 2};
  const auto expect = [&](Text dtype, bool symmetric, uint32_t scale_bits, int32_t zero,
                          const std::vector<int>& bytes) {
    const auto [codes, scale, zero_point] =
        Invoke<Quantized>("quantization.quantize", ViewOf(x), dtype, symmetric);
    EXPECT_EQ(*scale.data<uint32_t>(), scale_bits);
    EXPECT_EQ(*zero_point.data<int32_t>(), zero);
    EXPECT_EQ(Elements<uint8_t>(codes), Bytes(bytes.begin(), bytes.end()));
  };
  expect("int8", true, 0x3c808081, 0, {-64, 0, 32, 127});
  expect("int8", false, 0x3c40c0c1, -43, {-128, -43, -1, 127});
  expect("uint8", false, 0x3c40c0c1, 85, {0, 85, 127, 255});
  expect("int4", true, 0x3e888889, 0, {0x0c, 0x72});
  EXPECT_EQ(Elements<uint8_t>(Invoke<Tensor>("quantization.pack", ViewOf(Bytes{1, 2, 3, 15}))),
            (Bytes{0x21, 0xf3}));
}

TEST_P(Quantization, MatchesTheFormulas) {
  for (const auto& [size, count] : {std::pair<int64_t, int64_t>{3, 70}, {32, 21}, {4099, 2}, {131074, 1}}) {
    const Floats x = Gaussian(size * count);
    for (const Range& range : std::span(kRanges, count == 1 ? 1 : std::size(kRanges))) {
      for (bool symmetric : {true, false}) {
        const auto [codes, scale, zero] = Invoke<Quantized>("quantization.quantize", ViewOf(x), range.dtype,
                                                            symmetric, Text("group"), size);
        EXPECT_EQ(Elements<float>(Invoke<Tensor>("quantization.dequantize", codes, scale, zero, range.dtype)),
                  RoundTrip(x, size, range, symmetric))
            << range.dtype << " in groups of " << size;
      }
    }
  }
}

TEST_P(Quantization, NamesTheBlockThatIsNotFinite) {
  for (float bad : {NAN, -NAN, INFINITY}) {
    for (bool symmetric : {true, false}) {
      Floats x(20 * 40, 1);
      x[2 * 40 + 17] = bad;
      EXPECT_THAT(
          [&] { Invoke<Quantized>("quantization.quantize", ViewOf(x, {20, 40}), Text("int8"), symmetric); },
          testing::ThrowsMessage<lazyplug::Exception>(testing::HasSubstr("row 2 of x holds a NaN")));
    }
  }
}

TEST_P(Quantization, Sqnr) {
  EXPECT_NEAR(Invoke<double>("quantization.sqnr", ViewOf(Floats(99, 10)), ViewOf(Floats(99, 9))), 20, 1e-12);
}

TEST_P(Quantization, SqnrOfNumbersWhoseSquaresAreOutOfRange) {
  const auto sqnr = [&](const std::vector<double>& reference, const std::vector<double>& actual) {
    return Invoke<double>("quantization.sqnr", ViewOf(reference), ViewOf(actual));
  };
  EXPECT_NEAR(sqnr({0, 3e200, 4e200}, {5e199, 3e200, 4e200}), 20, 1e-9);
  EXPECT_NEAR(sqnr({4e-200, 3e-200, 0}, {4e-200, 3e-200, 5e-201}), 20, 1e-9);
  EXPECT_NEAR(sqnr({1e300, 0}, {1e300, 1e-300}), 12000, 1e-9);
  EXPECT_NEAR(sqnr({1e308}, {-1e308}), -20 * std::log10(2), 1e-9);
  EXPECT_EQ(sqnr({1e300}, {1e300}), INFINITY);
  EXPECT_TRUE(std::isnan(sqnr({1e300, 1}, {1e300, NAN})));
}

TEST_P(Quantization, LinearLayersUseTheQuantizedValues) {
  constexpr int64_t kIn = 160;
  constexpr int64_t kOut = 21;
  const Floats weight = Gaussian(kOut * kIn);
  const Floats bias = Gaussian(kOut);
  for (Text scheme : {"int8_dynamic", "int8_weight_only", "int4_weight_only"}) {
    const bool int4 = scheme == "int4_weight_only";
    const Floats w = RoundTrip(weight, int4 ? 32 : kIn, kRanges[int4 ? 5 : 0], true);
    const auto layer = Invoke<lazyplug::Handle>("quantization.prepare", ViewOf(weight, {kOut, kIn}),
                                                std::optional(ViewOf(bias)), scheme);
    for (int64_t rows : {1, 8}) {
      const Floats given = Gaussian(rows * kIn);
      const Floats x = scheme == "int8_dynamic" ? RoundTrip(given, kIn, kRanges[0], true) : given;
      const Floats y =
          Elements<float>(Invoke<Tensor>("quantization.forward", layer, ViewOf(given, {rows, kIn})));
      for (int64_t i = 0; i < rows * kOut; ++i) {
        double sum = bias[i % kOut];
        for (int64_t k = 0; k < kIn; ++k) sum += double{x[i / kOut * kIn + k]} * w[i % kOut * kIn + k];
        ASSERT_NEAR(y[i], sum, 5e-5) << scheme << " " << i;
      }
    }
  }
}

TEST_P(Quantization, ASavedLayerLoadsAgain) {
  const Floats weight = Gaussian(21 * 160);
  const Floats x = Gaussian(8 * 160);
  const auto forward = [&](const lazyplug::Handle& layer) {
    return Elements<float>(Invoke<Tensor>("quantization.forward", layer, ViewOf(x, {8, 160})));
  };
  for (Text scheme : {"int8_dynamic", "int8_weight_only", "int4_weight_only"}) {
    const auto layer = Invoke<lazyplug::Handle>("quantization.prepare", ViewOf(weight, {21, 160}),
                                                std::optional<Tensor>(), scheme);
    const auto saved = Invoke<std::vector<Tensor>>("quantization.save", layer);
    EXPECT_THAT(Elements<int32_t>(saved[0]), testing::ElementsAre(1, testing::_, 21, 160, testing::_, 0));
    EXPECT_EQ(forward(Invoke<lazyplug::Handle>("quantization.load", saved)), forward(layer)) << scheme;
  }
}

TEST_P(Quantization, AutoquantKeepsToItsFloor) {
  const Floats weight = Gaussian(16 * 64);
  const Floats samples = Gaussian(8 * 64);
  const auto [layer, table] = Invoke<std::tuple<lazyplug::Handle, std::string>>(
      "autoquant.tune", ViewOf(weight, {16, 64}),
      std::variant<Tensor, std::vector<Tensor>>(ViewOf(samples, {8, 64})));
  EXPECT_THAT(table, testing::ContainsRegex("int4_weight_only +2.\\.. +- +under the floor"));
  Floats exact(8 * 16);
  for (size_t i = 0; i < exact.size() * 64; ++i)
    exact[i / 64] += samples[i / 1024 * 64 + i % 64] * weight[i % 1024];
  const auto y = Invoke<Tensor>("autoquant.forward", layer, ViewOf(samples, {8, 64}));
  EXPECT_GT(Invoke<double>("quantization.sqnr", ViewOf(exact, {8, 16}), y), 30);
}

}  // namespace
