#include <thread>

#include "core/support/puppets.hpp"

namespace lazyplug::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;

using Stats = PuppetSandbox;

TEST_F(Stats, CallsAreCountedOnlyWhileMeasuring) {
  Install({"even", "odd"});
  const Registry registry = Open();
  const auto even = registry.Function<bool(int)>("even.test").value();
  EXPECT_TRUE(even(2).ok() && even(2).ok());
  EXPECT_EQ(FormatCallCounts(registry.Calls()), "STATS:");
  EXPECT_EQ(registry.SetMeasure(Measure::kCounts), Measure::kNothing);
  EXPECT_TRUE(even(4).ok());
  EXPECT_EQ(registry.SetMeasure(Measure::kNothing), Measure::kCounts);
  EXPECT_TRUE(even(4).ok());
  EXPECT_EQ(FormatCallCounts(registry.Calls()), "STATS: even.test:3 | odd.test:2");
}

TEST_F(Stats, NestedCallsAndLoadsAreNotSelfTime) {
  Puppet& inner = Add("inner");
  inner.init = [](Context) { std::this_thread::sleep_for(20ms); };
  inner.run = [](Context, int64_t) { return std::this_thread::sleep_for(10ms), 0; };
  Add("outer", "[uses]\ninner = '1'\nouter = '1'").run = [](Context context, int64_t depth) {
    return Run(context, depth > 0 ? "outer" : "inner", depth - 1).value();
  };
  const Registry registry = Open({.measure = Measure::kTimes});
  const auto start = std::chrono::steady_clock::now();
  EXPECT_TRUE(Run(registry, "outer", 3).ok());
  const auto elapsed = std::chrono::steady_clock::now() - start;
  const std::vector<CallRecord> calls = registry.Calls();
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[0].self, calls[0].total);
  EXPECT_GE(calls[0].total, 10ms);
  EXPECT_EQ(calls[1].calls, 4U);
  EXPECT_GE(calls[1].total - calls[1].self, calls[0].total + 20ms);
  EXPECT_LE(calls[1].total, elapsed) << "a recursion counts once";
}

TEST_F(Stats, CumulativeLoadTimeCoversWhatIsRequired) {
  Add("base").init = [](Context) { std::this_thread::sleep_for(10ms); };
  Add("top", "[requires]\nbase = '1'");
  const Registry registry = Open();
  registry.Preload({"top"}).value();
  const std::vector<LoadRecord> loads = registry.Loads();
  ASSERT_EQ(loads.size(), 2U);
  EXPECT_GE(loads[0].init, 10ms);
  EXPECT_GT(loads[0].mapping, 0ms);
  EXPECT_GE(loads[1].start, loads[0].start + loads[0].cumulative);
  EXPECT_EQ(loads[1].cumulative, loads[0].cumulative + loads[1].mapping + loads[1].init);
}

TEST(StatsFormat, LoadTree) {
  const std::vector<LoadRecord> loads = {
      {"log", "", "call to app.run", {"app"}, true, true, 1, 1ms, 250us, 2ms, 2250us},
      {"app", "", "call to app.run", {}, false, true, 1, 4ms, 100us, 0ms, 2350us},
      {"other", "", "preload", {}, false, true, 1, 5ms, 100us, 0ms, 100us},
      {"gpu", "", "call to gpu.mm", {"app"}, false, false, 1, 16ms, 1ms, 0ms, 1ms}};
  EXPECT_EQ(FormatLoadTree(loads),
            "plugin   at ms  map ms  init ms  self ms  cumulative ms  why\n"
            "app      4.000   0.100    0.000    0.100          2.350  call to app.run\n"
            "  log    1.000   0.250    2.000    2.250          2.250  required by app\n"
            "  gpu   16.000   1.000    0.000    1.000          1.000  call to gpu.mm from app (failed)\n"
            "other    5.000   0.100    0.000    0.100          0.100  preload\n");
}

TEST(StatsFormat, Profile) {
  EXPECT_EQ(FormatProfile(std::vector<CallRecord>{{"a.f", 2, 1ms, 4ms}, {"b.g", 1000, 3ms, 3ms}}),
            "function  self %      self  total %     total   average  calls\n"
            "b.g         75.0  3.000 ms     75.0  3.000 ms  3.000 us   1000\n"
            "a.f         25.0  1.000 ms    100.0  4.000 ms  2.000 ms      2\n");
}

TEST(StatsFormat, TraceKeepsPathsAsText) {
  const std::string trace = FormatLoadTrace(
      std::vector<LoadRecord>{{"a", "/q\"b\\n\n\xff/é", "preload", {}, false, true, 9, 1500ns, 2us, 1us}});
  EXPECT_THAT(trace,
              HasSubstr(R"("tid":9,"ts":1.500,"dur":3.000,"args":{"library":"/q\"b\\n\u000a\ufffd/é")"));
}

using StatsDeathTest = Stats;

TEST_F(StatsDeathTest, TheEnvironmentPrintsReportsAtExit) {
  Install({"even", "odd"});
  auto call_and_exit = [&] {
    SetVariable("LAZYPLUG_STATS", "loads,counts,profile");
    SetVariable("LAZYPLUG_TRACE", "trace.json");
    fs::current_path(dir_);
    static const Registry registry = Open();
    fs::current_path(fs::temp_directory_path());
    std::exit(registry.Function<bool(int)>("even.test").value()(2).value() ? 0 : 1);
  };
  EXPECT_EXIT(
      call_and_exit(), testing::ExitedWithCode(0),
      ContainsRegex(
          "\n  odd .* call to odd.test from even\nSTATS: even.test:2 \\| odd.test:1\nfunction +self %"));
  EXPECT_THAT(Slurp(dir_ / "trace.json"), HasSubstr(R"({"name":"odd","cat":"lazyplug","ph":"X")"));
}

}  // namespace
}  // namespace lazyplug::test
