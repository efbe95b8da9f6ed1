// The real libraries, on a machine that cannot run them. No element is read, so host memory poses as a GPU's.

#include <dlfcn.h>

#include <filesystem>
#include <fstream>
#include <lazyplug/device.hpp>
#include <sstream>

#include "plugins/variant_test.hpp"

namespace {

using lazyplug::ErrorCode;
using testing::HasSubstr;
using testing::Not;

constexpr lazyplug::Device kGpu{LAZYPLUG_DEVICE_CUDA, 0};

std::string Mapped() { return (std::stringstream() << std::ifstream("/proc/self/maps").rdbuf()).str(); }

lazyplug::Error EncodeOnGpu(const lazyplug::Registry& registry) {
  const Floats x(4);
  Bytes codes(4);
  const auto encode =
      registry.Function<Tensor(Tensor, Text, bool, lazyplug::MutableTensor)>("float8.encode").value();
  return encode(ViewOf(x).On(kGpu), "e4m3fn", true,
                lazyplug::MutableTensor(Tensor::View(codes.data(), {4}).On(kGpu)))
      .error();
}

// In a process of its own, since the CUDA runtime looks for a driver once.
void ExpectSaid(std::string (*run)(), const testing::Matcher<const std::string&>& said) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((std::fputs(run().c_str(), stderr), std::_Exit(0)), testing::ExitedWithCode(0), said);
}

TEST(NoGpu, ACallOnTheCpuMapsNothingOfCuda) {
  const auto run = [] {
    Call<Tensor>(OpenBundled(), "float8.encode", ViewOf(Floats(4)));
    return Mapped();
  };
  ExpectSaid(run, AllOf(HasSubstr("libfloat8."), Not(HasSubstr(".cuda.so")), Not(HasSubstr("libcuda"))));
}

TEST(NoGpu, ABuildWithoutNvccSaysWhatToDo) {
  const std::filesystem::path folder = testing::TempDir() + "without_nvcc" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::filesystem::copy(LAZYPLUG_BUNDLED_DIR "/float8.toml", folder);
  const auto error =
      EncodeOnGpu(lazyplug::Registry::Open({.paths = {folder}, .default_paths = false}).value());
  std::filesystem::remove_all(folder);
  EXPECT_EQ(error.code, ErrorCode::kLibraryMissing);
  EXPECT_THAT(error.message, AllOf(HasSubstr("libfloat8.cuda.so"), HasSubstr("nvcc")));
}

class CudaLibraries : public testing::Test {
  void SetUp() override {
    if (!std::filesystem::exists(LAZYPLUG_BUNDLED_DIR "/libfloat8.cuda.so"))
      GTEST_SKIP() << "built without nvcc";
  }
};

std::string ComplaintOfCuda() {
  const lazyplug::Error error = EncodeOnGpu(OpenBundled());
  return std::string(lazyplug::ErrorCodeName(error.code)) + " " + error.message;
}

TEST_F(CudaLibraries, LoadWithoutTheDriver) {
  const auto run = [] {
    OpenBundled().Preload({"float8:cuda", "kernel:cuda", "quantization:cuda"}).value();
    return Mapped();
  };
  ExpectSaid(run,
             AllOf(HasSubstr("libkernel.cuda.so"), Not(HasSubstr("libcuda")), Not(HasSubstr("libcublas"))));
}

TEST_F(CudaLibraries, SayThatThereIsNoDriverOrNoGpu) {
  const auto run = [] {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    return ComplaintOfCuda();
  };
  ExpectSaid(run, AllOf(HasSubstr("unsupported_device"),
                        AnyOf(HasSubstr("no NVIDIA driver was found"), HasSubstr("there is no GPU cuda:0"))));
}

TEST_F(CudaLibraries, SayThatTheDriverIsOld) {
  const auto run = [] { return dlopen(OLD_DRIVER, RTLD_NOW) != nullptr ? ComplaintOfCuda() : dlerror(); };
  ExpectSaid(run, AllOf(HasSubstr("unsupported_device"), HasSubstr("driver is for CUDA 11.4"),
                        HasSubstr("upgrade")));
}

}  // namespace
