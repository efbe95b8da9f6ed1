// These tests need no Python, so that they also run for another architecture under an emulator.
#pragma once

#include <gmock/gmock.h>

#include <lazyplug/registry.hpp>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/system.hpp"

using lazyplug::Tensor;
using Text = std::string_view;
using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;

inline lazyplug::Registry OpenBundled() {
  return lazyplug::Registry::Open(
             {.paths = {LAZYPLUG_BUNDLED_DIR}, .config = {{"kernel", {{"amx", true}}}}, .threads = 2})
      .value();
}

template <class T>
std::vector<T> Elements(const Tensor& tensor) {
  return {tensor.data<T>(), tensor.data<T>() + tensor.size()};
}

// With no shape, a vector.
template <class T>
Tensor ViewOf(const std::vector<T>& elements, std::vector<int64_t> shape = {},
              std::vector<int64_t> strides = {}) {
  if (shape.empty()) shape = {std::ssize(elements)};
  return Tensor::View(elements.data(), std::move(shape), std::move(strides));
}

template <class R, class... Args>
R Call(const lazyplug::Registry& registry, Text name, const Args&... args) {
  return registry.Function<R(Args...)>(name).value()(args...).value();
}

struct Variant {
  const char* name;
  const char* hidden_flags;
};

inline void PrintTo(const Variant& variant, std::ostream* stream) { *stream << variant.name; }

class EachVariant : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    lazyplug::test::SetVariable("LAZYPLUG_CPU_DISABLE", GetParam().hidden_flags);
    registry_ = OpenBundled();
    registry_->Preload({"float8", "kernel", "quantization"}).value();
    lazyplug::test::SetVariable("LAZYPLUG_CPU_DISABLE", "");
    const std::string name = GetParam().name;
    const std::string library =
        std::filesystem::path(registry_->Status("kernel")->load->library).filename().string();
    if (name == "portable") {
      ASSERT_EQ(library, lazyplug::test::Library("kernel"));
    } else if (library != lazyplug::test::Library("kernel." + name)) {
      GTEST_SKIP() << "this CPU cannot run " << name;
    }
  }

  template <class R, class... Args>
  R Invoke(Text name, const Args&... args) const {
    return Call<R>(*registry_, name, args...);
  }

  Floats Gaussian(size_t count) {
    std::normal_distribution<float> distribution;
    Floats values(count);
    for (float& value : values) value = distribution(random_);
    return values;
  }

  std::mt19937 random_{7};

 private:
  std::optional<lazyplug::Registry> registry_;
};

#ifdef __aarch64__
inline const auto kVariants = testing::Values(Variant{"portable", "asimddp"}, Variant{"dotprod", ""});
#else
inline const auto kVariants = testing::Values(Variant{"portable", "avx2"}, Variant{"avx2", "avx512f"},
                                              Variant{"avx512", "amx_int8"}, Variant{"amx", ""});
#endif
