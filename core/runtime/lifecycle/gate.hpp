// Which thread is inside which registry. That is what Close and fork need to know, and it costs a warm call
// two stores to memory of the calling thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "platform/per_thread.hpp"

namespace lazyplug::runtime {

class InitScope;

// The way into one registry.
class alignas(8) Gate {
 public:
  bool closed() const { return closed_; }
  void Close() { closed_ = true; }

  bool HasThisThreadInside() const;
  // Both wait for other threads alone. Close the gate first.
  void WaitForCalls() const;
  void WaitForActivities(const void* about = nullptr) const;

  // Together they tell when all the calls that are running now have returned, however many follow them.
  void MarkRunningCalls() const;
  static bool AnyMarkedCall();

 private:
  std::atomic<bool> closed_{false};
};

struct ThreadState {
  static constexpr uintptr_t kIdle = 0;
  static constexpr uintptr_t kUnknownThread = 1;
  static constexpr uintptr_t kNoGate = 2;
  // MarkRunningCalls adds this from another thread, and the end of the call wipes it at no cost.
  static constexpr uintptr_t kMark = 4;

  uintptr_t where(std::memory_order order = std::memory_order_relaxed) const {
    return inside.load(order) & ~kMark;
  }

  // The address of the outermost Gate that this thread has entered. Close reads it from other threads.
  std::atomic<uintptr_t> inside{kUnknownThread};
  const InitScope* init = nullptr;
  const Gate* parallel_for = nullptr;
};

inline ThreadState& ThisThread() { return platform::OfThisThread<ThreadState>(); }

// Work on a registry that `inside` does not show. Close waits for it.
struct Activity {
  explicit Activity(const Gate& on, const void* concerning = nullptr) : Activity(on, concerning, nullptr) {}
  // A load, which a fork waits for too, and which itself waits for a fork: so hold no lock. If the fork goes
  // ahead all the same, its child runs `cut_off`.
  Activity(const Gate& on, const void* concerning, std::function<void()> cut_off);
  Activity(const Activity&) = delete;
  ~Activity();

  const Gate* const gate;  // only compared: the registry may go first
  const void* const about;
  ThreadState* const thread = &ThisThread();
  const std::function<void()> if_cut_off;
  std::atomic<bool> mapping{true};  // whether the dynamic linker may be at work for a load
};

// A host's call, which keeps Close waiting. Test whether the gate is closed after making it.
class Entered {
 public:
  explicit Entered(const Gate& gate);
  // Only makes the thread not idle: Close does not wait for this one.
  Entered() {
    if (ThisThread().where() <= ThreadState::kUnknownThread) Enter(ThreadState::kNoGate);
  }
  Entered(const Entered&) = delete;
  ~Entered() {
    if (outermost_) ThisThread().inside.store(ThreadState::kIdle, std::memory_order_release);
  }

 private:
  // Returns what the thread was inside before.
  uintptr_t Enter(uintptr_t what);

  bool outermost_ = false;
  std::unique_ptr<Activity> nested_;  // if the thread is inside another registry already
};

// How many forks lie between the first process and this one.
uint64_t ForkGeneration();

}  // namespace lazyplug::runtime
