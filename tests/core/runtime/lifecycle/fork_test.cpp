// A registry in the child of a fork. A hang shows as the test's time limit.
#include <sys/wait.h>
#include <unistd.h>

#include "core/support/threads.hpp"

// These tests start threads in the child, as a real host would.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() { return "die_after_fork=0"; }

// A forked child cannot join its parent's threads, which ThreadSanitizer takes for a leak.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "thread:Concurrency_*Fork\n";
}

namespace lazyplug::test {
namespace {

// A child hangs if another thread was inside the allocator of GCC 12's ASan.
#ifdef __SANITIZE_ADDRESS__
#define FORKS_BESIDE_BUSY_THREADS() GTEST_SKIP() << "the sanitizer's own allocator does not survive this"
#else
#define FORKS_BESIDE_BUSY_THREADS()
#endif

bool HoldsInChild(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST_F(Concurrency, ForkAfterParallelFor) {
  FORKS_BESIDE_BUSY_THREADS();
  AddSummer();
  const Registry registry = Open({.threads = 3});
  EXPECT_EQ(Run(registry, "summer", 100).value(), 4950);
  EXPECT_TRUE(HoldsInChild([&] {
#ifndef __SANITIZE_THREAD__  // it takes a new thread on a dead one's stack for that thread
    if (Run(registry, "summer", 1000).value() != 499500) return false;
#endif
    registry.Close();
    return true;
  }));
  EXPECT_EQ(Run(registry, "summer", 100).value(), 4950);
}

TEST_F(Concurrency, AChildShutsDownOnlyWhatItLoadedItself) {
  for (const std::string name : {"before", "after"})
    Add(name).shutdown = [this, name](Context) { Note(name); };
  const Registry registry = Open();
  registry.Preload({"before"}).value();
  EXPECT_TRUE(HoldsInChild([&] {
    registry.Preload({"after"}).value();
    registry.Close();
    return TakeEvents() == Names{"after"};
  }));
}

TEST_F(Concurrency, ForkWaitsForALoad) {
  FORKS_BESIDE_BUSY_THREADS();
  Latch started(1);
  Add("slow").init = [&](Context) {
    started.count_down();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  Add("other");
  const Registry registry = Open();
  const std::jthread loader([&] { EXPECT_TRUE(Run(registry, "slow").ok()); });
  started.wait();
  EXPECT_TRUE(HoldsInChild([&] {
    const bool works =
        registry.Loaded() == Names{"slow"} && Run(registry, "slow").ok() && Run(registry, "other").ok();
    registry.Close();
    return works;
  }));
}

TEST_F(Concurrency, ForkAmidManyLoads) {
  FORKS_BESIDE_BUSY_THREADS();
  constexpr int kPlugins = 60;
  Names names;
  for (int i = 0; i < kPlugins; ++i) names.push_back(Add("p" + std::to_string(i)).name);
  const Registry registry = Open();
  const std::jthread loader([&] {
    for (const std::string& name : names) EXPECT_TRUE(registry.Preload({name}).ok());
  });
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(HoldsInChild([&] { return registry.Preload(names).ok(); }));
}

TEST_F(Concurrency, TwoInitsMayForkAtOnce) {
  FORKS_BESIDE_BUSY_THREADS();
  Latch both(2);
  for (const char* name : {"p0", "p1"}) {
    Add(name).init = [&](Context) {
      both.arrive_and_wait();
      EXPECT_TRUE(HoldsInChild([] { return true; }));
    };
  }
  const Registry registry = Open();
  OnThreads(2, [&](int i) { EXPECT_TRUE(Run(registry, "p" + std::to_string(i)).ok()); });
}

TEST_F(Concurrency, ALoadThatForkCutOffCanBeRetriedInTheChild) {
  Latch started(1), released(1);
  std::atomic<bool> first{true};
  Add("stuck").init = [&](Context) {
    if (!first.exchange(false)) return;
    started.count_down();
    released.wait();
  };
  const Registry registry = Open();
  const std::jthread loader([&] { EXPECT_TRUE(Run(registry, "stuck").ok()); });
  started.wait();
  EXPECT_TRUE(HoldsInChild([&] {
    return Run(registry, "stuck").error().message.find("forked") != std::string::npos &&
           registry.Retry("stuck").ok();
  }));
  released.count_down();
}

}  // namespace
}  // namespace lazyplug::test
