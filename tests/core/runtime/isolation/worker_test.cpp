// A worker's life and death. That values cross it unchanged is for the tests of calls, which run through one
// too.
#include <future>

#include "core/support/editions.hpp"
#include "core/support/latch.hpp"
#include "core/support/sanitizers.hpp"

namespace lazyplug::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Worker : public EditionSandbox {
 protected:
  Registry Isolate(Options options = {}) {
    InstallEdition(1);
    options.isolated = {"fragile"};
    return Open(std::move(options));
  }
  static Result<void> Misbehave(const Registry& registry, const std::string& how) {
    return Get<void(std::string)>(registry, "misbehave")(how);
  }
  static int ProcessOf(const Registry& registry) { return Get<int()>(registry, "process")().value(); }
};

TEST_F(Worker, StartsAtTheFirstCallAndStopsWithTheRegistry) {
  Install({"healthy"});
  const Registry registry = Isolate({.measure = Measure::kTimes});
  const auto ask = Get<int64_t()>(registry, "ask_healthy");
  EXPECT_FALSE(HasWorkers());
  EXPECT_EQ(ask().value(), 42);
  const int worker = ProcessOf(registry);
  EXPECT_NE(worker, ProcessId());
  EXPECT_TRUE(IsRunning(worker));
  EXPECT_THAT(Mapped(), ElementsAre());
  EXPECT_EQ(FormatCallCounts(registry.Calls()),
            "STATS: fragile.ask_healthy:1 | fragile.process:1 | healthy.answer:1");
  EXPECT_THAT(FormatLoadTree(registry.Loads()), HasSubstr("call to healthy.answer from fragile"));
  Write(Library("healthy"), Fixture(Library("healthy")));
  EXPECT_THAT(registry.Rescan()->changed, ElementsAre("fragile"));
  registry.Close();
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1", "fragile: stop 1"));
  EXPECT_FALSE(IsRunning(worker));
}

TEST_F(Worker, EachDeathIsAnErrorAndTheNextCallGetsAFreshOne) {
  const Registry registry = Isolate();
  for (const auto& [how, said] : {std::pair("segfault", DeathBy("segfault")),
                                  {"abort", DeathBy("abort")},
                                  {"exit", "exited with status 3"},
                                  {"kill", DeathBy("kill")},
                                  {"orphan", "exited with status 4"},
                                  {"scribble", "sent a damaged message"}}) {
    const Handle token = Get<Handle()>(registry, "make")().value();
    const Error error = Misbehave(registry, how).error();
    EXPECT_EQ(error.code, ErrorCode::kCrashed);
    EXPECT_THAT(error.cause, AllOf(HasSubstr(said), HasSubstr("a call to fragile.misbehave")));
    EXPECT_EQ(error.plugin, "fragile");
    EXPECT_EQ(Get<int64_t()>(registry, "edition")().value(), 1);
    EXPECT_THAT(Failure(Get<int64_t(Handle)>(registry, "read")(token), ErrorCode::kCrashed),
                AllOf(HasSubstr("its handle 'token' is lost"), HasSubstr(said)));
  }
  EXPECT_EQ(Failure(Misbehave(registry, "fail"), ErrorCode::kFailed), "fragile.misbehave: it will not");
}

TEST_F(Worker, OnlyTheSlowCallTimesOut) {
  const Registry registry = Isolate({.timeout = std::chrono::seconds(2)});
  const int worker = ProcessOf(registry);
  auto slow = std::async(std::launch::async, [&] { return Misbehave(registry, "hang"); });
  std::this_thread::sleep_for(std::chrono::seconds(1));
  EXPECT_THAT(Failure(Misbehave(registry, "hang"), ErrorCode::kCrashed),
              HasSubstr("took longer than the timeout"));
  EXPECT_THAT(Failure(slow.get(), ErrorCode::kTimedOut),
              HasSubstr("fragile.misbehave took longer than the timeout of 2000 ms"));
  EXPECT_FALSE(IsRunning(worker));
  EXPECT_NE(ProcessOf(registry), worker);
}

TEST_F(Worker, OneThatDiesAtEveryStartIsGivenUpUntilRetry) {
  const Registry registry = Isolate({.config = {{"fragile", {{"init", "abort"}}}}});
  const auto edition = Get<int64_t()>(registry, "edition");
  for (int i = 0; i < 100; ++i)
    EXPECT_THAT(Failure(edition(), ErrorCode::kCrashed), HasSubstr(DeathBy("abort")));
  EXPECT_EQ(TakeEvents().size(), 3U);
  EXPECT_FALSE(registry.Retry("fragile").ok());
  EXPECT_EQ(TakeEvents().size(), 1U);
}

TEST_F(Worker, SoIsOneThatCannotStartAgain) {
  const fs::path worker = dir_ / PathOf(WORKER).filename();
  fs::copy_file(PathOf(WORKER), worker);
  const Registry registry = Isolate({.worker = worker});
  const auto edition = Get<int64_t()>(registry, "edition");
  edition().value();
  fs::rename(worker, dir_ / "aside");
  EXPECT_FALSE(Misbehave(registry, "kill").ok());
  for (int i = 0; i < 3; ++i)
    EXPECT_THAT(Failure(edition(), ErrorCode::kUnavailable), HasSubstr("DIR/worker"));
  fs::rename(dir_ / "aside", worker);
  EXPECT_THAT(Failure(edition(), ErrorCode::kUnavailable), HasSubstr("3 times in a row"));
  registry.Retry("fragile").value();
  EXPECT_EQ(edition().value(), 1);
}

TEST_F(Worker, AfterARefusedUpgradeAFreshOneStillHasTheOldCode) {
  const Registry registry = Isolate();
  const auto edition = Get<int64_t()>(registry, "edition");
  edition().value();
  InstallEdition(2, "2.0.0");
  Write("fragile.toml", Replace(manifest_, "(text: str)", "(text: bytes)"));
  EXPECT_FALSE(registry.Reload("fragile").ok());
  EXPECT_FALSE(Misbehave(registry, "kill").ok());
  EXPECT_EQ(edition().value(), 1);
}

TEST_F(Worker, ADependencyThatArrivesOrChangesMakesItChanged) {
  const Registry registry = Isolate();
  const auto ask = Get<int64_t()>(registry, "ask_healthy");
  EXPECT_FALSE(ask().ok());
  Install({"healthy"});
  EXPECT_THAT(registry.Rescan()->changed, ElementsAre("fragile"));
  registry.Reload("fragile").value();
  EXPECT_EQ(ask().value(), 42);

  // The host runs it too, and so keeps its old manifest. The next worker must not pair that with the new
  // library.
  registry.Preload({"healthy"}).value();
  WriteEdited(Library("healthy"), Replace(Fixture(Library("healthy")), "1.0.0", "1.1.0"));
  Write("healthy.toml", Replace(Fixture("healthy.toml"), "1.0.0", "1.1.0"));
  const Names changed = registry.Rescan()->changed;
  EXPECT_THAT(changed, ElementsAre("fragile", "healthy"));
  for (const std::string& name : changed) registry.Reload(name).value();
  EXPECT_EQ(ask().value(), 42);
}

TEST_F(Worker, CrashesLeakNothing) {
  const Registry registry = Isolate({.log = [](auto...) {}});
  auto crash = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const Handle token = Get<Handle()>(registry, "make")().value();
      ASSERT_FALSE(Misbehave(registry, "kill").ok());
    }
  };
  const size_t descriptors = CountDescriptors() + 1;  // its library's
  crash(kSanitized ? 2 : 20);
  const size_t in_use = HeapInUse();
  crash(kSanitized ? 10 : LoadsSlowly() ? 50 : 1000);
  EXPECT_TRUE(Eventually([&] {
    const size_t now = CountDescriptors();
    return now >= descriptors && now <= descriptors + DescriptorsOfLocks();
  })) << CountDescriptors();
  EXPECT_FALSE(HasWorkers());
  EXPECT_LT(HeapInUse(), in_use + 32'000);
}

TEST_F(Worker, AReloadStartsASecondAndItsHandlesKeepTheFirst) {
  const Registry registry = Isolate();
  const auto read = Get<int64_t(Handle)>(registry, "read");
  Handle old = Get<Handle()>(registry, "make")().value();
  const int first = ProcessOf(registry);
  Write("fragile.toml", Replace(manifest_, "\"work\"", "\"segfault\""));
  EXPECT_THAT(Failure(registry.Reload("fragile"), ErrorCode::kCrashed), HasSubstr("during its start"));
  InstallEdition(2);
  registry.Reload("fragile").value();
  EXPECT_EQ(Get<int64_t()>(registry, "edition")().value(), 2);
  EXPECT_EQ(read(old).value(), 1);
  old = {};
  EXPECT_TRUE(Eventually([&] { return !IsRunning(first); }));
}

TEST_F(Worker, ThreadsCallAtOnceAndACallbackRunsOnItsCaller) {
  const Registry registry = Isolate();
  const auto visit = Get<int64_t(Callback<void()>)>(registry, "visit");
  Latch all_inside(8);
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&] {
      auto visitor = [&, caller = std::this_thread::get_id()] {
        all_inside.arrive_and_wait();
        EXPECT_EQ(std::this_thread::get_id(), caller);
        EXPECT_EQ(Get<std::string(std::string)>(registry, "label")("v").value(), "v1");
      };
      EXPECT_EQ(visit(visitor).value(), 1);
    });
  }
  threads.clear();
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1"));
  EXPECT_THAT(Failure(visit([&] { static_cast<void>(Misbehave(registry, "kill")); }), ErrorCode::kCrashed),
              HasSubstr(DeathBy("kill")));
}

using WorkerDeathTest = Worker;

TEST_F(WorkerDeathTest, ABusyOneEndsWithItsHost) {
  auto vanish = [&] {
    const Registry registry = Isolate();
    Write("process", std::to_string(ProcessOf(registry)));
    std::thread([&] { static_cast<void>(Misbehave(registry, "hang")); }).detach();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    std::_Exit(7);
  };
  EXPECT_EXIT(vanish(), testing::ExitedWithCode(7), "");
  EXPECT_TRUE(Eventually([&] { return !IsRunning(std::stoi(Slurp(dir_ / "process"))); }));
}

TEST_F(Worker, FollowsTheHostsDirectory) {
  const Registry registry = Isolate();
  const auto exists = Get<bool(fs::path)>(registry, "exists");
  EXPECT_FALSE(exists(Library("fragile")).value());
  const ScopedDirectory here(dir_);
  EXPECT_TRUE(exists(Library("fragile")).value());
}

TEST_F(Worker, WhatCannotCrossIsRefusedWithTheReason) {
  Registry registry = Isolate();
  EXPECT_THAT(Failure(registry.Providers<Edition>().at(0).Load(), ErrorCode::kUnavailable),
              HasSubstr("a table of C functions is addresses"));
  EXPECT_THAT(registry.Loaded(), ElementsAre());
  registry = Isolate({.worker = dir_ / "absent"});
  EXPECT_THAT(Failure(registry.Preload({"fragile"}), ErrorCode::kUnavailable),
              HasSubstr("cannot run DIR/absent"));
  EXPECT_THAT(Failure(Registry::Open({.timeout = std::chrono::seconds(-1)}), ErrorCode::kBadOption),
              HasSubstr("`timeout`"));
}

}  // namespace
}  // namespace lazyplug::test
