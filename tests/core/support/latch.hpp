#pragma once

#include <condition_variable>
#include <mutex>

namespace lazyplug::test {

// As std::latch, whose waiters can miss their waking in GCC 12's library for Windows.
class Latch {
 public:
  explicit Latch(int count) : count_(count) {}

  void count_down() {
    const std::lock_guard lock(mutex_);
    if (--count_ == 0) opened_.notify_all();
  }
  void wait() {
    std::unique_lock lock(mutex_);
    opened_.wait(lock, [&] { return count_ <= 0; });
  }
  void arrive_and_wait() { count_down(), wait(); }

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  int count_;
};

}  // namespace lazyplug::test
