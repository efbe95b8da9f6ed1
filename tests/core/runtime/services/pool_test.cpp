#include <cfenv>

#include "core/support/threads.hpp"

namespace lazyplug::test {
namespace {

TEST_F(Concurrency, ParallelForCoversEachIndexOnceFromManyCallers) {
  AddSummer();
  for (const unsigned threads : {1, 2, 5}) {
    const Registry registry = Open({.threads = threads});
    OnThreads(4, [&](int) {
      for (const int64_t n : {0, 1, 7, 8, 1000, 4099})
        EXPECT_EQ(Run(registry, "summer", n).value(), n * (n - 1) / 2);
    });
  }
}

TEST_F(Concurrency, ThreadsStartAtFirstUseAndAllTakePart) {
  Add("meeting").run = [](Context context, int64_t meet) {
    Latch all(3);
    if (meet != 0) context.ParallelFor(3, 1, [&](size_t, size_t) { all.arrive_and_wait(); });
    return context.thread_count();
  };
  const ScopedVariable threads("LAZYPLUG_THREADS", "3");
  const Registry registry = Open();
  EXPECT_EQ(Run(registry, "meeting", 0).value(), 3);
  EXPECT_EQ(CountThreadsNamed("lazyplug"), 0);
  EXPECT_TRUE(Run(registry, "meeting", 1).ok());
  EXPECT_EQ(CountThreadsNamed("lazyplug"), 2);
}

TEST_F(Concurrency, TheLowestRangesExceptionFailsTheCall) {
  Add("thrower").run = [](Context context, int64_t) {
    context.ParallelFor(100, 1, [](size_t begin, size_t end) {
      if (end > 40) throw std::invalid_argument("element " + std::to_string(std::max<size_t>(begin, 40)));
    });
    return 0;
  };
  EXPECT_EQ(Failure(Run(Open({.threads = 4}), "thrower"), ErrorCode::kInvalidArgument),
            "thrower.run: element 40");
}

TEST_F(Concurrency, WorkersRoundAsTheirCallerDoes) {
  Add("rounder").run = [](Context context, int64_t mode) {
    Latch both(2);
    std::atomic<int> agreeing{0};
    context.ParallelFor(2, 1, [&](size_t, size_t) {
      both.arrive_and_wait();
      agreeing += std::fegetround() == mode ? 1 : 0;
    });
    return agreeing.load();
  };
  const Registry registry = Open({.threads = 2});
  for (const int mode : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    EXPECT_EQ(Run(registry, "rounder", mode).value(), 2);
  }
}

TEST_F(Concurrency, APinnedMainThreadNeitherShrinksNorPinsThePool) {
  const std::vector<int> all = CpusOfThread();
  if (all.size() < 2) GTEST_SKIP() << "there is one CPU, or the system binds no threads";
  Add("widest").run = [](Context context, int64_t) {
    Latch both(2);
    std::atomic<int> cpus{0};
    context.ParallelFor(2, 1, [&](size_t, size_t) {
      both.arrive_and_wait();
      cpus += static_cast<int>(CpusOfThread().size());
    });
    return cpus.load();
  };
  Add("counter").run = [](Context context, int64_t) { return context.thread_count(); };
  const int64_t unpinned = Run(Open(), "counter").value();

  Latch done(1);
  const std::jthread free_thread([&] { done.wait(); });
  BindThread({all.back()});
  EXPECT_EQ(Run(Open(), "counter").value(), unpinned);
  EXPECT_EQ(Run(Open({.threads = 2}), "widest").value(), 1 + std::ssize(all));
  BindThread(all);
  done.count_down();
}

}  // namespace
}  // namespace lazyplug::test
