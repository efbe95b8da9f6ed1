// Callables that the host gives to plugins, and plugins to the host and to each other.
#include <atomic>
#include <map>
#include <thread>

#include "core/support/sandbox.hpp"
#include "core/support/sanitizers.hpp"

namespace lazyplug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Step = Callback<int(int)>;
using MaybeStep = std::optional<Step>;

struct Abscissa {
  double x = 0;
};
LAZYPLUG_RECORD(Abscissa, x);

class Callbacks : public Sandbox {
 protected:
  Callbacks() : registry_((Install({"rich", "raw"}), Open())) {}

  template <class Signature>
  Function<Signature> Get(const std::string& name) const {
    return registry_->Function<Signature>(name).value();
  }
  MaybeStep Keep(const MaybeStep& step) const { return Get<MaybeStep(MaybeStep)>("rich.keep")(step).value(); }
  Result<int> Fire(int n) const { return Get<int(int)>("rich.fire")(n); }

  std::optional<Registry> registry_;
};

TEST_F(Callbacks, ValuesCrossBothWays) {
  using Series = std::map<std::string, std::vector<double>>;
  using Source = Callback<std::map<std::string, std::vector<int>>(Abscissa, std::vector<float>)>;
  const Series series =
      Get<Series(Source)>("rich.apply")([](Abscissa point, const std::vector<float>& numbers) {
        return std::map<std::string, std::vector<int>>{
            {"all", {static_cast<int>(point.x), static_cast<int>(numbers.at(1))}}};
      }).value();
  EXPECT_EQ(series, (Series{{"all", {1, 4}}}));
  EXPECT_EQ((Get<int(Step, int)>("raw.twice")([](int n) { return n * n; }, 3).value()), 81);
  EXPECT_TRUE(
      Get<bool(Callback<Handle(Handle)>)>("rich.lend_handle")([](Handle token) { return token; }).value());
}

TEST_F(Callbacks, ItsSignatureIsCheckedBeforeTheLoad) {
  EXPECT_TRUE((registry_->Function<int(Callback<int(Scalar)>, int)>("raw.twice").ok()));
  EXPECT_THAT(Failure(registry_->Function<int(Callback<Scalar(int)>, int)>("raw.twice"),
                      ErrorCode::kSignatureMismatch),
              HasSubstr("is callable[(int) -> int], not callable[(int) -> scalar]"));
  EXPECT_FALSE((registry_->Function<int(Callback<int()>, int)>("raw.twice").ok()));
  EXPECT_THAT(Failure(Get<int(Step, int)>("raw.twice")(Step(), 1), ErrorCode::kWrongType),
              HasSubstr("not None"));
  EXPECT_THAT(registry_->Loaded(), ElementsAre());
}

TEST_F(Callbacks, ItsErrorReachesTheCallerWithItsFields) {
  for (const std::string name : {"rich.apply_on_thread", "raw.twice"}) {
    const auto apply = Get<int(Step, int)>(name);
    EXPECT_EQ(Failure(apply([](int) -> int { throw std::invalid_argument("too odd"); }, 1),
                      ErrorCode::kInvalidArgument),
              name + ": too odd");
    const Error error =
        apply(
            [](int) { return Error{.code = ErrorCode::kNotFound, .cause = "gone", .remedy = "look again"}; },
            1)
            .error();
    EXPECT_EQ(error.code, ErrorCode::kNotFound);
    EXPECT_EQ(error.message, name + ": gone");
    EXPECT_EQ(error.remedy, "look again");
  }
}

TEST_F(Callbacks, APluginMayKeepOneAndCallItFromItsOwnThread) {
  auto witness = std::make_shared<int>(10);
  std::thread::id ran_on;
  Keep([witness, &ran_on](int n) { return ran_on = std::this_thread::get_id(), n + *witness; });
  EXPECT_EQ(Fire(1).value(), 11);
  EXPECT_NE(ran_on, std::this_thread::get_id());
  EXPECT_EQ(witness.use_count(), 2);
  Keep(std::nullopt);
  EXPECT_EQ(witness.use_count(), 1);

  Keep([witness](int n) { return n; });
  registry_.reset();
  EXPECT_THAT(TakeEvents(), ElementsAre("rich: stopped"));
  EXPECT_EQ(witness.use_count(), 1);
}

TEST_F(Callbacks, OneMayReplaceItselfWhileItRuns) {
  Keep([this, text = std::string(100, 'x')](int) {
    Keep(std::nullopt);
    return static_cast<int>(text.size());
  });
  EXPECT_EQ(Fire(0).value(), 100);
  EXPECT_THAT(Failure(Fire(0), ErrorCode::kFailed), HasSubstr("the callback is empty"));
}

TEST_F(Callbacks, OnePassedToAndFroGrowsNoChain) {
  // Either chain would overflow the stack.
  const int passes = kSanitized ? 50 : std::getenv("TEST_ISOLATED") != nullptr ? 1'000 : 20'000;
  const auto keep = Get<MaybeStep(MaybeStep)>("rich.keep");
  for (MaybeStep step : {Step([](int n) { return n + 1; }), Get<Step(int)>("rich.adder")(1).value()}) {
    for (int i = 0; i < passes; ++i) step = (keep(step).value(), keep(std::nullopt).value());
    EXPECT_EQ((*step)(1).value(), 2);
  }
}

TEST_F(Callbacks, APluginsOwnKeepsItRunning) {
  Step add = Get<Step(int)>("rich.adder")(5).value();
  EXPECT_EQ((Get<int(Step, int)>("raw.twice")(add, 1).value()), 11);
  EXPECT_EQ(Get<Step()>("raw.scaler")().value()(21).value(), 42);
  registry_.reset();
  EXPECT_EQ(add(1).value(), 6);
  EXPECT_EQ(add(-1).error().remedy, "pass its absolute value");
  EXPECT_THAT(TakeEvents(), ElementsAre());
  add = {};
  EXPECT_THAT(TakeEvents(), ElementsAre("rich: adder destroyed", "rich: stopped"));
}

TEST_F(Callbacks, CloseEndsAPluginsOwnBeforeItsState) {
  const Step add = Get<Step(int)>("rich.adder")(5).value();
  registry_->Close();
  EXPECT_THAT(TakeEvents(), ElementsAre("rich: adder destroyed", "rich: stopped"));
  EXPECT_EQ(add(1).error().code, ErrorCode::kClosed);
  registry_.reset();
  EXPECT_EQ(add(1).error().code, ErrorCode::kClosed);
}

TEST_F(Callbacks, CloseWaitsForOneThatRunsAndStartsNoOther) {
  std::atomic<int> begun = 0, ended = 0;
  Get<void(Step)>("rich.tick_until_stopped")([&](int) {
    ++begun;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return ++ended;
  }).value();
  while (begun == 0) std::this_thread::yield();
  registry_->Close();
  EXPECT_EQ(begun, ended);
  EXPECT_THAT(TakeEvents(), ElementsAre("rich: stopped"));
}

TEST_F(Callbacks, OneMayCloseTheRegistryFromThePluginsThread) {
  Keep([this](int n) { return registry_->Close(), n; });
  EXPECT_EQ(Fire(4).value(), 4);
  registry_.reset();
  EXPECT_THAT(TakeEvents(), ElementsAre("rich: stopped"));
}

}  // namespace
}  // namespace lazyplug::test
