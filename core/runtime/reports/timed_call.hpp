#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

namespace lazyplug::runtime {

using Clock = std::chrono::steady_clock;

// Those of one function.
struct CallCounters {
  std::atomic<uint64_t> calls{0};
  std::atomic<int64_t> self_ns{0};
  std::atomic<int64_t> total_ns{0};
};

// One frame of a thread's profile. Its time is taken out of the self time of the frame around it.
// With no counters it stands for a load, which is no function's own time.
class TimedCall {
 public:
  explicit TimedCall(CallCounters* counters) : counters_(counters), outer_(std::exchange(innermost, this)) {}
  TimedCall(const TimedCall&) = delete;

  ~TimedCall() {
    const std::chrono::nanoseconds elapsed = Clock::now() - start_;
    innermost = outer_;
    if (outer_ != nullptr) outer_->nested_ += elapsed;
    if (counters_ == nullptr) return;
    counters_->self_ns.fetch_add((elapsed - nested_).count(), std::memory_order_relaxed);
    for (const TimedCall* frame = outer_; frame != nullptr; frame = frame->outer_) {
      if (frame->counters_ == counters_) return;  // the outermost of a recursion covers the others
    }
    counters_->total_ns.fetch_add(elapsed.count(), std::memory_order_relaxed);
  }

  // For time that was measured in another process.
  static void AddNested(std::chrono::nanoseconds time) {
    if (innermost != nullptr)
      innermost->nested_ =
          std::min<std::chrono::nanoseconds>(innermost->nested_ + time, Clock::now() - innermost->start_);
  }

 private:
  static inline constinit thread_local TimedCall* innermost = nullptr;

  CallCounters* counters_;
  TimedCall* outer_;
  std::chrono::nanoseconds nested_{};
  Clock::time_point start_ = Clock::now();
};

}  // namespace lazyplug::runtime
