#pragma once

#include <utility>

#include "runtime/core.hpp"

namespace lazyplug::runtime {

// One frame of a thread's profile. Its time is taken out of the self time of the frame around it.
// With no target it stands for a load, which is no function's own time.
class TimedCall {
 public:
  explicit TimedCall(Target* target) : target_(target), outer_(std::exchange(this_thread.timed_call, this)) {}
  TimedCall(const TimedCall&) = delete;

  ~TimedCall() {
    const std::chrono::nanoseconds elapsed = Clock::now() - start_;
    this_thread.timed_call = outer_;
    if (outer_ != nullptr) outer_->nested_ += elapsed;
    if (target_ == nullptr) return;
    target_->self_ns.fetch_add((elapsed - nested_).count(), std::memory_order_relaxed);
    for (const TimedCall* frame = outer_; frame != nullptr; frame = frame->outer_) {
      if (frame->target_ == target_) return;  // the outermost of a recursion covers the others
    }
    target_->total_ns.fetch_add(elapsed.count(), std::memory_order_relaxed);
  }

 private:
  Target* target_;
  TimedCall* outer_;
  std::chrono::nanoseconds nested_{};
  Clock::time_point start_ = Clock::now();
};

}  // namespace lazyplug::runtime
