// A worker's life and death. That values cross it unchanged is for the tests of calls, which run through one
// too.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <latch>

#include "core/support/editions.hpp"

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
  static bool IsRunning(int process) {
    const std::string status = Slurp("/proc/" + std::to_string(process) + "/status");
    return !status.empty() && status.find("zombie") == std::string::npos;
  }
  static ptrdiff_t CountIn(const char* folder) { return std::distance(fs::directory_iterator(folder), {}); }
};

TEST_F(Worker, StartsAtTheFirstCallAndStopsWithTheRegistry) {
  Install({"healthy"});
  const Registry registry = Isolate({.measure = Measure::kTimes});
  const auto ask = Get<int64_t()>(registry, "ask_healthy");
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  EXPECT_EQ(ask().value(), 42);
  const int worker = ProcessOf(registry);
  EXPECT_NE(worker, getpid());
  EXPECT_THAT(Mapped(), ElementsAre());
  EXPECT_EQ(FormatCallCounts(registry.Calls()),
            "STATS: fragile.ask_healthy:1 | fragile.process:1 | healthy.answer:1");
  EXPECT_THAT(FormatLoadTree(registry.Loads()), HasSubstr("call to healthy.answer from fragile"));
  Write("libhealthy.so", Fixture("libhealthy.so"));
  EXPECT_THAT(registry.Rescan()->changed, ElementsAre("fragile"));
  registry.Close();
  EXPECT_THAT(TakeEvents(), ElementsAre("fragile: start 1", "fragile: stop 1"));
  EXPECT_FALSE(IsRunning(worker));
}

TEST_F(Worker, EachDeathIsAnErrorAndTheNextCallGetsAFreshOne) {
  const Registry registry = Isolate();
  for (const auto& [how, said] : {std::pair("segfault", "was killed by SIGSEGV"),
                                  {"abort", "was killed by SIGABRT"},
                                  {"exit", "exited with status 3"},
                                  {"kill", "was killed by SIGKILL"},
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
  for (int i = 0; i < 100; ++i) EXPECT_THAT(Failure(edition(), ErrorCode::kCrashed), HasSubstr("SIGABRT"));
  EXPECT_EQ(TakeEvents().size(), 3U);
  EXPECT_FALSE(registry.Retry("fragile").ok());
  EXPECT_EQ(TakeEvents().size(), 1U);
}

TEST_F(Worker, SoIsOneThatCannotStartAgain) {
  fs::create_symlink(WORKER, dir_ / "worker");
  const Registry registry = Isolate({.worker = dir_ / "worker"});
  const auto edition = Get<int64_t()>(registry, "edition");
  edition().value();
  fs::remove(dir_ / "worker");
  EXPECT_FALSE(Misbehave(registry, "kill").ok());
  for (int i = 0; i < 3; ++i)
    EXPECT_THAT(Failure(edition(), ErrorCode::kUnavailable), HasSubstr("DIR/worker"));
  fs::create_symlink(WORKER, dir_ / "worker");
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
  Write("libhealthy.so", Replace(Fixture("libhealthy.so"), "1.0.0", "1.1.0"));
  Write("healthy.toml", Replace(Fixture("healthy.toml"), "1.0.0", "1.1.0"));
  const Names changed = registry.Rescan()->changed;
  EXPECT_THAT(changed, ElementsAre("fragile", "healthy"));
  for (const std::string& name : changed) registry.Reload(name).value();
  EXPECT_EQ(ask().value(), 42);
}

TEST_F(Worker, CrashesLeakNothing) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  constexpr int kCrashes = 20;  // such a worker is slow to start, and LeakSanitizer finds the first leak
#else
  constexpr int kCrashes = 1000;
#endif
  const Registry registry = Isolate({.log = [](auto...) {}});
  auto crash = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const Handle token = Get<Handle()>(registry, "make")().value();
      ASSERT_FALSE(Misbehave(registry, "kill").ok());
    }
  };
  const ptrdiff_t descriptors = CountIn("/proc/self/fd") + 1;  // its library's
  crash(20);
  const size_t in_use = mallinfo2().uordblks;
  crash(kCrashes);
  EXPECT_TRUE(Eventually([&] { return CountIn("/proc/self/fd") == descriptors; }));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
  EXPECT_LT(mallinfo2().uordblks, in_use + 32'000);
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
  std::latch all_inside(8);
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
              HasSubstr("SIGKILL"));
}

TEST_F(Worker, FollowsTheHostsDirectory) {
  const Registry registry = Isolate();
  const auto exists = Get<bool(fs::path)>(registry, "exists");
  EXPECT_FALSE(exists("libfragile.so").value());
  const fs::path before = fs::current_path();
  fs::current_path(dir_);
  EXPECT_TRUE(exists("libfragile.so").value());
  fs::current_path(before);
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
