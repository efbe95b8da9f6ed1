#include <gmock/gmock.h>

#include <filesystem>
#include <lazyplug/device.hpp>
#include <lazyplug/registry.hpp>
#include <thread>

#include "core/support/system.hpp"
#include "devices/pretend.hpp"

namespace {

using namespace lazyplug;
using test::Library;
using testing::ElementsAre;
using testing::HasSubstr;
using Tensors = std::vector<Tensor>;
using Place = std::tuple<std::string, int64_t>;
namespace fs = std::filesystem;

MATCHER_P2(FailsWith, code, words, "") {
  if (arg) return false;
  *result_listener << ErrorCodeName(arg.error().code) << ": " << arg.error().message;
  return arg.error().code == code && arg.error().message.find(words) != std::string::npos;
}

void* Stream(intptr_t number) { return reinterpret_cast<void*>(number); }

std::vector<float> ValuesOf(const Tensor& tensor) {
  const float* first = tensor.device() == Device() ? tensor.data<float>() : Flipped(tensor.data<float>());
  return {first, first + tensor.size()};
}

class Devices : public testing::Test {
 protected:
  Devices() { fs::copy(PRETEND_DIR, folder_); }
  ~Devices() override { test::RemoveTemporaryFolder(folder_); }

  const Registry& registry() {
    if (!registry_) registry_ = Registry::Open({.paths = {folder_}, .default_paths = false}).value();
    return *registry_;
  }

  template <class R, class... Args>
  Result<R> Call(std::string_view name, const Args&... args) {
    return registry().Function<R(Args...)>(name).value()(args...);
  }

  Place Where(const Tensors& tensors) { return Call<Place>("pretend.where", tensors).value(); }

  Tensor OnCpu() { return Tensor::View(values_, {3}); }
  Tensor OnDevice(int32_t id = 0) { return Tensor::View(Flipped(values_), {3}).On({kPretend, id}); }

  DeviceScope::Allocator Allocator() {
    return [this](Device device, DType dtype, std::span<const int64_t> shape) {
      const auto memory = std::make_shared<std::vector<float>>(shape[0]);
      allocated_.emplace_back(memory);
      return Tensor::Share(memory, Flipped(memory->data()), dtype, {shape.begin(), shape.end()}).On(device);
    };
  }

  fs::path folder_ = test::MakeTemporaryFolder();
  float values_[3] = {1, 2, 3};
  std::vector<std::weak_ptr<void>> allocated_;

 private:
  std::optional<Registry> registry_;
};

TEST_F(Devices, ACallOnTheCpuLoadsNothingOfTheDevice) {
  EXPECT_EQ(Where({OnCpu()}), Place("cpu", 0));
  EXPECT_EQ(Where({}), Place("cpu", 0));
  EXPECT_THAT(registry().Loaded(), ElementsAre("pretend"));
  EXPECT_EQ(registry().Status("pretend:ext_dev")->state, PluginState::kUnloaded);
}

TEST_F(Devices, ACallOnTheDeviceNeedsNoOtherLibrary) {
  fs::remove(folder_ / Library("pretend"));
  EXPECT_EQ(Where({OnDevice()}), Place("device", 0));
  EXPECT_THAT(registry().Loaded(), ElementsAre("pretend:ext_dev"));
  const LoadRecord load = *registry().Status("pretend:ext_dev")->load;
  EXPECT_EQ(load.library, (folder_ / Library("pretend.ext_dev")).generic_string());
  EXPECT_EQ(load.reason, "call to pretend.where");
  EXPECT_THAT(FormatLoadTrace({&load, 1}), HasSubstr("pretend:ext_dev"));
}

TEST_F(Devices, OneBoundFunctionServesBothWithAStateEach) {
  const auto calls = registry().Function<int64_t(Tensor)>("pretend.calls").value();
  std::vector<int64_t> counts;
  for (const Tensor& x : {OnCpu(), OnDevice(), OnDevice(1), OnCpu(), OnDevice()}) counts.push_back(*calls(x));
  EXPECT_THAT(counts, ElementsAre(1, 1, 2, 2, 3));
}

TEST_F(Devices, TheStreamIsThatOfTheThreadsInnermostScope) {
  const DeviceScope outer(Stream(5));
  {
    const DeviceScope inner(Stream(6));
    EXPECT_EQ(Where({OnDevice()}), Place("device", 6));
    std::thread([&] { EXPECT_EQ(Where({OnDevice()}), Place("device", 0)); }).join();
  }
  EXPECT_EQ(Where({OnDevice()}), Place("device", 5));
}

TEST_F(Devices, AResultIsTheAllocatorsAndOutlivesTheRegistry) {
  const DeviceScope scope(nullptr, Allocator());
  Tensor y = Call<Tensor>("pretend.twice", OnDevice(3)).value();
  registry().Close();
  EXPECT_EQ(y.device(), (Device{kPretend, 3}));
  EXPECT_THAT(ValuesOf(y), ElementsAre(2, 4, 6));
  ASSERT_EQ(allocated_.size(), 1);
  EXPECT_FALSE(allocated_[0].expired());
  y = {};
  EXPECT_TRUE(allocated_[0].expired());
}

TEST_F(Devices, APluginPassesTensorsOnWithItsCallersAllocator) {
  const DeviceScope scope(nullptr, Allocator());
  const Tensor y = Call<Tensor>("relay.four_times", OnDevice()).value();
  EXPECT_THAT(ValuesOf(y), ElementsAre(4, 8, 12));
  EXPECT_THAT(registry().Loaded(), testing::UnorderedElementsAre("pretend:ext_dev", "relay:ext_dev"));
  EXPECT_TRUE(allocated_.at(0).expired());
}

TEST_F(Devices, WithNoAllocatorOnlyOutWorks) {
  EXPECT_THAT(Call<Tensor>("pretend.twice", OnDevice()),
              FailsWith(ErrorCode::kInvalidArgument, "DeviceScope"));
  float room[3];
  const MutableTensor out(Tensor::View(Flipped(room), {3}).On({kPretend, 0}));
  EXPECT_EQ(Call<Tensor>("pretend.twice", OnDevice(), out)->device().type, kPretend);
  EXPECT_THAT(room, ElementsAre(2, 4, 6));
}

TEST_F(Devices, AnAllocatorThatFailsFailsTheCall) {
  const auto with = [&](const std::function<Tensor()>& allocate) {
    const DeviceScope scope(nullptr, [&](auto...) { return allocate(); });
    return Call<Tensor>("pretend.twice", OnDevice());
  };
  EXPECT_THAT(with([]() -> Tensor { throw std::runtime_error("the pool is dry"); }),
              FailsWith(ErrorCode::kFailed, "the pool is dry"));
  EXPECT_THAT(with([]() -> Tensor { throw std::bad_alloc(); }), FailsWith(ErrorCode::kOutOfMemory, ""));
  const auto shared = [&](int64_t size) {
    return Tensor::Share(nullptr, Flipped(values_), kFloat32, {size});
  };
  const Tensor nowhere =
      Tensor::Share(nullptr, static_cast<float*>(nullptr), kFloat32, {3}).On({kPretend, 0});
  for (const Tensor& wrong :
       {Tensor(), shared(3), shared(3).On({kPretend, 1}), shared(2).On({kPretend, 0}), OnDevice(), nowhere})
    EXPECT_THAT(with([&] { return wrong; }),
                FailsWith(ErrorCode::kInvalidArgument, "float32 of shape [3] on ext_dev:0"));
}

TEST_F(Devices, MixedDevicesAreRefusedBeforeAnythingLoads) {
  EXPECT_THAT(Call<Place>("pretend.where", Tensors{OnDevice()}, OnCpu()),
              FailsWith(ErrorCode::kInvalidArgument, "'xs' is on ext_dev:0, but 'y' is on the CPU"));
  EXPECT_THAT(Call<Place>("pretend.where", Tensors{OnCpu(), OnDevice()}),
              FailsWith(ErrorCode::kInvalidArgument, "part of it is on ext_dev:0"));
  EXPECT_THAT(Call<Place>("pretend.where", Tensors{OnDevice(0)}, OnDevice(1)),
              FailsWith(ErrorCode::kInvalidArgument, "'y' is on ext_dev:1"));
  EXPECT_THAT(registry().Loaded(), ElementsAre());
}

TEST_F(Devices, AFunctionOrADeviceWithNoCodeIsRefused) {
  EXPECT_THAT(Call<Tensor>("pretend.cpu_only", OnDevice()),
              FailsWith(ErrorCode::kUnsupportedDevice, "pretend.cpu_only: its tensors are on ext_dev:0"));
  EXPECT_THAT(Call<Tensor>("pretend.same", OnDevice().On({LAZYPLUG_DEVICE_CUDA, 2})),
              FailsWith(ErrorCode::kUnsupportedDevice, "on cuda:2"));
  EXPECT_THAT(Call<Tensor>("pretend.same", OnDevice().On({99, 0})),
              FailsWith(ErrorCode::kUnsupportedDevice, "DLPack device type 99"));
  EXPECT_THAT(registry().Loaded(), ElementsAre());
}

TEST_F(Devices, AMissingLibraryFailsOnlyItsDeviceUntilARetry) {
  fs::rename(folder_ / Library("pretend.ext_dev"), folder_ / "aside");
  EXPECT_THAT(Call<Tensor>("pretend.same", OnDevice()),
              FailsWith(ErrorCode::kLibraryMissing, Library("pretend.ext_dev")));
  EXPECT_EQ(Where({OnCpu()}), Place("cpu", 0));
  EXPECT_EQ(registry().Status("pretend:ext_dev")->state, PluginState::kFailed);
  fs::rename(folder_ / "aside", folder_ / Library("pretend.ext_dev"));
  registry().Retry("pretend:ext_dev").value();
  EXPECT_EQ(Where({OnDevice()}), Place("device", 0));
}

TEST_F(Devices, ALibraryIsHeldToItsList) {
  test::PutInPlace(folder_ / Library("pretend"), folder_ / Library("pretend.ext_dev"));
  EXPECT_THAT(registry().Preload({"pretend:ext_dev"}), FailsWith(ErrorCode::kManifestMismatch, "cpu_only"));
  EXPECT_THAT(registry().Preload({"pretend:cuda"}), FailsWith(ErrorCode::kNotFound, "pretend:cuda"));
}

TEST_F(Devices, ADevicesLibraryIsNoPluginToReload) {
  EXPECT_THAT(registry().Reload("pretend:ext_dev"), FailsWith(ErrorCode::kNotFound, "write 'pretend'"));
}

TEST_F(Devices, AHandleGoesBackToTheLibraryThatMadeIt) {
  const Handle on_device = Call<Handle>("pretend.keep", OnDevice()).value();
  const Handle on_cpu = Call<Handle>("pretend.keep", OnCpu()).value();
  EXPECT_EQ(Call<std::string>("pretend.kept_by", on_device).value(), "device");
  EXPECT_EQ(Call<std::string>("pretend.kept_by", on_cpu).value(), "cpu");
}

TEST_F(Devices, AReloadStartsTheDevicesLibraryAnewToo) {
  const auto calls = registry().Function<int64_t(Tensor)>("pretend.calls").value();
  EXPECT_EQ(*calls(OnDevice()) + *calls(OnDevice()), 3);
  const Handle old = Call<Handle>("pretend.keep", OnDevice()).value();
  registry().Reload("pretend").value();
  EXPECT_EQ(calls(OnDevice()).value(), 1);
  EXPECT_EQ(Call<std::string>("pretend.kept_by", old).value(), "device");
  EXPECT_EQ(calls(OnDevice()).value(), 2);
}

TEST_F(Devices, ThreadsRaceToTheFirstCall) {
  const auto where = registry().Function<Place(Tensors)>("pretend.where").value();
  std::vector<std::jthread> threads;
  for (int number = 1; number <= 4; ++number) {
    threads.emplace_back([&, number] {
      const DeviceScope scope(Stream(number));
      for (int i = 0; i < 200; ++i) {
        const bool device = (i + number) % 2 == 0;
        EXPECT_EQ(where({device ? OnDevice() : OnCpu()}).value(),
                  device ? Place("device", number) : Place("cpu", 0));
      }
    });
  }
}

TEST_F(Devices, ACallbackNeitherGetsNorGivesATensorOnADevice) {
  const Callback<void(Tensor)> look = [](const Tensor&) { FAIL(); };
  EXPECT_THAT(Call<void>("pretend.show", OnDevice(), look),
              FailsWith(ErrorCode::kInvalidArgument, "to the CPU"));
  const Callback<Tensor()> source = [&] {
    return Tensor::Share(nullptr, Flipped(values_), kFloat32, {3}).On({kPretend, 0});
  };
  for (const Tensor& x : {OnCpu(), OnDevice()})
    EXPECT_THAT(Call<int64_t>("pretend.fetch", x, source), FailsWith(ErrorCode::kBadResult, "to the CPU"));
}

}  // namespace
