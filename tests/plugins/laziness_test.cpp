// What the operating system says is mapped, not what the registry says it loaded.

#include <filesystem>
#include <set>
#include <tuple>

#include "plugins/variant_test.hpp"

namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Code is never unmapped, so each test has its own copy of the plugins, whatever ran before it.
class Laziness : public testing::Test {
 protected:
  void SetUp() override {
    directory_ = lazyplug::test::MakeTemporaryFolder();
    std::filesystem::copy(LAZYPLUG_BUNDLED_DIR, directory_);
  }
  void TearDown() override { lazyplug::test::RemoveTemporaryFolder(directory_); }

  lazyplug::Registry Open() const { return lazyplug::Registry::Open({.paths = {directory_}}).value(); }

  // One name per mapped library, so that a second variant would show.
  std::vector<std::string> Mapped() const {
    std::set<std::string> files;
    for (const std::string& file : lazyplug::test::MappedFiles()) {
      if (file.starts_with(directory_.generic_string() + "/")) files.insert(file.substr(file.rfind('/') + 1));
    }
    const size_t prefix = lazyplug::test::Library("*").find('*');
    std::vector<std::string> plugins;
    plugins.reserve(files.size());
    for (const std::string& file : files) plugins.push_back(file.substr(prefix, file.find('.') - prefix));
    return plugins;
  }

  const Floats values_ = {1, 2, 3, 4};
  const Tensor matrix_ = ViewOf(values_, {2, 2});

 private:
  std::filesystem::path directory_;
};

TEST_F(Laziness, OpeningAndBindingMapNothing) {
  const lazyplug::Registry registry = Open();
  EXPECT_THAT(registry.Names(), ElementsAre("autoquant", "float8", "kernel", "quantization"));
  EXPECT_THAT(registry.Problems(), IsEmpty());
  EXPECT_TRUE(registry.Function<Tensor(Tensor)>("float8.encode").ok());
  EXPECT_THAT(Mapped(), IsEmpty());
}

TEST_F(Laziness, ACastMapsOnlyFloat8) {
  const lazyplug::Registry registry = Open();
  const auto codes = Call<Tensor>(registry, "float8.encode", matrix_);
  EXPECT_EQ(Elements<float>(Call<Tensor>(registry, "float8.decode", codes)), values_);
  EXPECT_THAT(Mapped(), ElementsAre("float8"));
}

TEST_F(Laziness, KernelAppearsAtTheFirstLinear) {
  const lazyplug::Registry registry = Open();
  Call<std::tuple<Tensor, Tensor, Tensor>>(registry, "quantization.quantize", matrix_);
  const auto linear = registry.Function<Tensor(Tensor, Tensor)>("quantization.linear").value();
  EXPECT_THAT(Mapped(), ElementsAre("quantization"));

  EXPECT_THAT(Elements<float>(linear(matrix_, matrix_).value()),
              testing::Pointwise(testing::FloatNear(0.2F), Floats{5, 11, 11, 25}));
  EXPECT_THAT(Mapped(), ElementsAre("kernel", "quantization"));
  EXPECT_THAT(registry.Status("kernel")->load->chain, ElementsAre("quantization"));
}

}  // namespace
