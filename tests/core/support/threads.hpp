// For the tests that run plugins on many threads.
#pragma once

#include <atomic>
#include <thread>

#include "core/support/latch.hpp"
#include "core/support/puppets.hpp"

namespace lazyplug::test {

inline void OnThreads(int count, const std::function<void(int)>& body) {
  Latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      start.arrive_and_wait();
      body(i);
    });
  }
}

class Concurrency : public PuppetSandbox {
 protected:
  // Its `run(n)` sums 0 to n - 1 on the pool.
  void AddSummer() {
    Add("summer").run = [](Context context, int64_t count) {
      std::atomic<int64_t> sum{0};
      context.ParallelFor(count, 7, [&](size_t begin, size_t end) {
        EXPECT_EQ(begin % 7, 0U);
        const std::thread::id outer = std::this_thread::get_id();
        context.ParallelFor(end - begin, 1, [&](size_t first, size_t last) {
          for (size_t i = first; i < last; ++i) sum += static_cast<int64_t>(begin + i);
          EXPECT_TRUE(end - begin == static_cast<size_t>(count) || std::this_thread::get_id() == outer);
        });
      });
      return sum.load();
    };
  }
};

}  // namespace lazyplug::test
