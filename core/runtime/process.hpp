// What all registries of a process share: one lock for every cold path, and knowledge of which thread is
// inside which registry. That is what Close, fork and exit need, and it costs a warm call two stores to
// memory of the calling thread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

namespace lazyplug::runtime {

class Core;
class InitScope;
class TimedCall;
struct Slot;

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

struct ThreadState {
  static constexpr uintptr_t kIdle = 0;
  static constexpr uintptr_t kUnknownThread = 1;
  static constexpr uintptr_t kNoCore = 2;

  // The address of the outermost Core that this thread is calling into. Close reads it from other threads.
  std::atomic<uintptr_t> inside{kUnknownThread};
  const InitScope* init = nullptr;
  TimedCall* timed_call = nullptr;
  const Core* parallel_for = nullptr;
};

inline constinit thread_local ThreadState this_thread;

// Work on a registry that `inside` does not show. Made and destroyed with the lock held.
struct Activity {
  Activity(const Core& on, Slot* slot = nullptr);
  Activity(const Activity&) = delete;
  ~Activity();

  const Core* core;
  Slot* loading;
  const ThreadState* thread = &this_thread;
  std::atomic<bool> mapping{false};  // whether the dynamic linker may be at work for it
};

// Keeps Close waiting. Made and destroyed without the lock. Test Core::closed after making it.
class Entered {
 public:
  explicit Entered(const Core& core);
  // Only makes the thread not idle: Close does not wait for this one.
  Entered() { Enter(ThreadState::kNoCore); }
  Entered(const Entered&) = delete;
  ~Entered();

 private:
  // Returns what the thread was inside before.
  uintptr_t Enter(uintptr_t what);

  bool outermost_ = false;
  Activity* activity_ = nullptr;
};

class Process {
 public:
  // Never destroyed: threads may outlive main().
  static Process& Get();
  // Never held across dlopen, plugin code or a host's callback.
  static Lock Acquire() { return Lock(Get().mutex_); }

  bool exiting() const { return exiting_.load(std::memory_order_acquire); }
  // Changes in the child of a fork.
  uint64_t generation() const { return generation_; }

  // The rest needs the lock.

  // Signalled whenever an activity ends.
  void Wait(Lock& lock) { changed_.wait(lock); }
  // Whether a load must hold back, because another thread is waiting to fork.
  bool ForkPending() const;
  bool ThisThreadIsInside(const Core& core) const;
  // Waits for other threads' activities; with `calls`, also for their calls, so set Core::closed first.
  void WaitForOthers(Lock& lock, const Core& core, bool calls);

  void Remove(Core& core);
  // Puts our exit handler ahead of the destructors of all statics made so far.
  void RenewExitHandler();

  // Without the lock.
  void Add(Core& core);
  void BeginExit();

 private:
  friend struct Activity;
  friend class Entered;

  Process();
  void RegisterThisThread();
  void BeforeFork();
  void AfterForkInChild();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const ThreadState*> threads_;
  std::vector<Activity*> activities_;
  std::vector<Core*> cores_;
  pthread_key_t thread_key_{};
  std::atomic<bool> exiting_{false};
  uint64_t generation_ = 0;
  int forks_waiting_ = 0;
  int exit_handlers_ = 0;
};

// Releases the lock for a scope.
class Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

}  // namespace lazyplug::runtime
