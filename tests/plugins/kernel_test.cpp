#include <array>
#include <cmath>
#include <variant>

#include "plugins/variant_test.hpp"

namespace {

using Targets = std::vector<lazyplug::MutableTensor>;

class Kernel : public EachVariant {};
INSTANTIATE_TEST_SUITE_P(, Kernel, kVariants, testing::PrintToStringParamName());

TEST_P(Kernel, ProductsAreExactOnEveryShapePath) {
  std::vector<std::array<int64_t, 3>> shapes = {{1, 1, 1}, {3, 1030, 17}, {98, 19, 5}, {2, 17, 261}};
  for (int64_t rows = 1; rows <= 7; ++rows) shapes.push_back({rows, 67, 70});
  for (const auto& [m, k, n] : shapes) {
    std::vector<int8_t> a(m * k);
    std::vector<int8_t> b(k * n);
    for (auto* codes : {&a, &b}) {
      for (int8_t& code : *codes) code = static_cast<int8_t>(random_());
    }
    for (const std::vector<int64_t>& strides : {std::vector<int64_t>{n, 1}, {1, k}}) {
      std::vector<int32_t> expected(m * n);
      for (int64_t i = 0; i < m * n; ++i) {
        for (int64_t j = 0; j < k; ++j)
          expected[i] += a[i / n * k + j] * b[j * strides[0] + i % n * strides[1]];
      }
      SCOPED_TRACE(testing::Message()
                   << m << " x " << k << " x " << n << ", b's rows " << strides[0] << " apart");
      EXPECT_EQ(
          Elements<int32_t>(Invoke<Tensor>("kernel.int_mm", ViewOf(a, {m, k}), ViewOf(b, {k, n}, strides))),
          expected);

      // Sums this small are exact in float32 too.
      const Floats wide_a(a.begin(), a.end());
      const Floats wide_b(b.begin(), b.end());
      for (const Tensor& right : {ViewOf(b, {k, n}, strides), ViewOf(wide_b, {k, n}, strides)}) {
        const auto y = Invoke<Tensor>("kernel.scaled_mm", ViewOf(wide_a, {m, k}),
                                      std::variant<Tensor, lazyplug::Handle>(right));
        EXPECT_EQ(Elements<float>(y), Floats(expected.begin(), expected.end()));
      }
    }
  }
}

TEST_P(Kernel, TheLargestSumFits) {
  constexpr int64_t kDepth = 131071;
  const std::vector<int8_t> lowest(kDepth, -128);
  const auto product =
      Invoke<Tensor>("kernel.int_mm", ViewOf(lowest, {1, kDepth}), ViewOf(lowest, {kDepth, 1}));
  EXPECT_EQ(*product.data<int32_t>(), 2147467264);
}

TEST_P(Kernel, ForeachAdds) {
  const Floats before = Gaussian(37);
  const Floats addends = Gaussian(37);
  Floats x = before;
  int8_t counter = 127;
  const lazyplug::MutableTensor target(Tensor::View(x.data(), {37}));
  const lazyplug::MutableTensor scalar(Tensor::View(&counter, std::vector<int64_t>()));
  Invoke<void>("kernel.foreach_add", Targets{target, scalar, scalar},
               std::variant<lazyplug::Scalar, Tensor>(1));
  Invoke<void>("kernel.foreach_add_scaled", Targets{target},
               std::variant<std::vector<Tensor>, Tensor>(std::vector{ViewOf(addends)}),
               lazyplug::Scalar(0.3));
  EXPECT_EQ(counter, -127);
  for (size_t i = 0; i < x.size(); ++i)
    EXPECT_FLOAT_EQ(x[i], static_cast<float>(double{0.3F} * addends[i] + (before[i] + 1))) << i;
}

// The exact result lies just short of a tie, and a product or sum that was rounded first would be on it.
TEST_P(Kernel, AScaledAdditionRoundsOnce) {
  const auto expect = [&]<class T>(T epsilon) {
    std::vector<T> x(37, 1 + epsilon);
    const std::vector<T> addends(37, (1 - epsilon) * epsilon / 2);
    Invoke<void>("kernel.foreach_add_scaled", Targets{lazyplug::MutableTensor(Tensor::View(x.data(), {37}))},
                 std::variant<std::vector<Tensor>, Tensor>(std::vector{ViewOf(addends)}),
                 lazyplug::Scalar(double{1 + epsilon}));
    EXPECT_THAT(x, testing::Each(1 + epsilon));
  };
  expect(0x1p-23F);
  expect(0x1p-52);
}

TEST_P(Kernel, AnIntegerKeepsAllItsBitsUntilItIsAdded) {
  constexpr int64_t kPastATie = (int64_t{257} << 53) + 1;  // between two bfloat16
  int64_t integer = 0;
  uint16_t bfloat16 = 0;
  Invoke<void>("kernel.foreach_add",
               Targets{lazyplug::MutableTensor(Tensor::View(&integer, {1})),
                       lazyplug::MutableTensor(Tensor::View(&bfloat16, lazyplug::kBfloat16, {1}))},
               std::variant<lazyplug::Scalar, Tensor>(kPastATie));
  EXPECT_EQ(integer, kPastATie);
  EXPECT_EQ(bfloat16, (127 + 61) << 7 | 1);
}

}  // namespace
