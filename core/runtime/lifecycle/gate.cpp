#include "runtime/lifecycle/gate.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <vector>

#include "platform/mutex.hpp"
#include "platform/process.hpp"
#include "platform/threads.hpp"

namespace lazyplug::runtime {
namespace {

using platform::Lock;

// An init may be waiting for the very thread that forks. Past this, the child finds that load failed.
constexpr auto kLongestForkDelay = std::chrono::seconds(5);

std::atomic<uint64_t> fork_generation{0};

uintptr_t AddressOf(const Gate& gate) { return reinterpret_cast<uintptr_t>(&gate); }

// The end of a call signals nothing, so whoever waits for one polls.
void Pause() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

// The threads and activities of all registries. Its lock may be taken while another is held.
class Census {
 public:
  // Never destroyed: threads may outlive main().
  static Census& Get() {
    static Census& census = *new Census;
    return census;
  }

  void AddThisThread() {
    platform::AtThreadEnd([] { Get().RemoveThisThread(); });
    const Lock lock(mutex_);
    threads_.push_back(&ThisThread());
    ThisThread().inside.store(ThreadState::kIdle, std::memory_order_relaxed);
  }

  void Add(const Activity& activity) {
    const Lock lock(mutex_);
    // The fork may be waiting for the init that asks for this load.
    while (activity.if_cut_off && forks_waiting_ > 0 && ThisThread().init == nullptr) forked_.Wait(mutex_);
    activities_.push_back(&activity);
  }

  void Remove(const Activity& activity) {
    const Lock lock(mutex_);
    std::erase(activities_, &activity);
  }

  template <class Test>
  bool AnyOtherThread(const Test& test) {
    const Lock lock(mutex_);
    return std::ranges::any_of(threads_,
                               [&](auto* thread) { return thread != &ThisThread() && test(*thread); });
  }

  void MarkCalls(const Gate& gate) {
    auto mark = [](ThreadState& thread, uintptr_t inside) {
      if (inside > ThreadState::kUnknownThread)
        thread.inside.compare_exchange_strong(inside, inside | ThreadState::kMark);
    };
    const Lock lock(mutex_);
    for (ThreadState* thread : threads_) {
      const uintptr_t inside = thread->where(std::memory_order_acquire);
      if (inside == AddressOf(gate) || inside == ThreadState::kNoGate) mark(*thread, inside);
    }
    for (const Activity* activity : activities_) {
      if (activity->gate == &gate) mark(*activity->thread, activity->thread->where());
    }
  }

  template <class Test>
  bool AnyActivity(const Test& test) {
    const Lock lock(mutex_);
    return std::ranges::any_of(activities_, [&](auto* activity) { return test(*activity); });
  }

 private:
  Census() {
    platform::OnFork([] { Get().BeforeFork(); }, [] { Get().AfterForkInParent(); },
                     [] { Get().AfterForkInChild(); });
  }

  void RemoveThisThread() {
    const Lock lock(mutex_);
    std::erase(threads_, &ThisThread());
    ThisThread().inside.store(ThreadState::kUnknownThread, std::memory_order_relaxed);
  }

  // Returns with all locks frozen. A child could neither finish another thread's load nor start it again.
  void BeforeFork() {
    {
      const Lock lock(mutex_);
      ++forks_waiting_;
    }
    // An init that forks waits for no other init: that one may be forking too.
    auto in_the_way = [](const Activity& activity) {
      return activity.if_cut_off && activity.thread != &ThisThread() &&
             (ThisThread().init == nullptr || activity.mapping);
    };
    const auto deadline = std::chrono::steady_clock::now() + kLongestForkDelay;
    platform::FreezeLocks();
    while (AnyActivity(in_the_way) && std::chrono::steady_clock::now() < deadline) {
      platform::ThawLocks(/*in_child=*/false);
      Pause();
      platform::FreezeLocks();
    }
  }

  void AfterForkInParent() {
    platform::ThawLocks(/*in_child=*/false);
    const Lock lock(mutex_);
    --forks_waiting_;
    forked_.WakeAll();
  }

  void AfterForkInChild() {
    platform::ThawLocks(/*in_child=*/true);
    ++fork_generation;
    std::vector<const Activity*> before;
    {
      const Lock lock(mutex_);
      forks_waiting_ = 0;
      before = activities_;
      std::erase_if(threads_, [](auto* thread) { return thread != &ThisThread(); });
      std::erase_if(activities_, [](auto* activity) { return activity->thread != &ThisThread(); });
    }
    for (const Activity* activity : before) {
      if (activity->thread != &ThisThread() && activity->if_cut_off) activity->if_cut_off();
    }
  }

  platform::Mutex mutex_;
  platform::Signal forked_;
  std::vector<ThreadState*> threads_ ABSL_GUARDED_BY(mutex_);
  std::vector<const Activity*> activities_ ABSL_GUARDED_BY(mutex_);
  int forks_waiting_ ABSL_GUARDED_BY(mutex_) = 0;
};

// Installs the fork handlers before any thread could race them.
[[gnu::constructor]] void WatchForForks() { Census::Get(); }

}  // namespace

bool Gate::HasThisThreadInside() const {
  return ThisThread().where() == AddressOf(*this) || ThisThread().parallel_for == this ||
         Census::Get().AnyActivity([&](const Activity& activity) {
           return activity.gate == this && activity.thread == &ThisThread();
         });
}

void Gate::WaitForCalls() const {
  if (!Census::Get().AnyOtherThread([](const ThreadState&) { return true; })) return;
  // Callers have no fence between announcing themselves and testing the gate; this supplies it to them all.
  platform::FenceOtherThreads();
  auto calling = [&](const ThreadState& thread) {
    return thread.where(std::memory_order_acquire) == AddressOf(*this);
  };
  while (Census::Get().AnyOtherThread(calling)) Pause();
}

void Gate::WaitForActivities(const void* about) const {
  auto active = [&](const Activity& activity) {
    return activity.gate == this && activity.thread != &ThisThread() &&
           (about == nullptr || activity.about == about);
  };
  while (Census::Get().AnyActivity(active)) Pause();
}

void Gate::MarkRunningCalls() const {
  platform::FenceOtherThreads();
  Census::Get().MarkCalls(*this);
}

bool Gate::AnyMarkedCall() {
  auto marked = [](const ThreadState& thread) { return (thread.inside & ThreadState::kMark) != 0; };
  return marked(ThisThread()) || Census::Get().AnyOtherThread(marked);
}

Activity::Activity(const Gate& on, const void* concerning, std::function<void()> cut_off)
    : gate(&on), about(concerning), if_cut_off(std::move(cut_off)) {
  Census::Get().Add(*this);
}

Activity::~Activity() { Census::Get().Remove(*this); }

uintptr_t Entered::Enter(uintptr_t what) {
  std::atomic<uintptr_t>& inside = ThisThread().inside;
  if (inside.load(std::memory_order_relaxed) == ThreadState::kUnknownThread) Census::Get().AddThisThread();
  const uintptr_t outer = ThisThread().where();
  outermost_ = outer == ThreadState::kIdle;
  if (outermost_) inside.store(what, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return outer;
}

Entered::Entered(const Gate& gate) {
  const uintptr_t outer = Enter(AddressOf(gate));
  if (!outermost_ && outer != AddressOf(gate)) nested_ = std::make_unique<Activity>(gate);
}

uint64_t ForkGeneration() { return fork_generation; }

}  // namespace lazyplug::runtime
