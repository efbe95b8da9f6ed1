#include "runtime/process.hpp"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <thread>

#include "runtime/core.hpp"
#include "runtime/environment.hpp"

namespace lazyplug::runtime {
namespace {

// An init may be waiting for the very thread that forks. Past this, the child finds that load failed.
constexpr auto kLongestForkDelay = std::chrono::seconds(5);

uintptr_t AddressOf(const Core& core) { return reinterpret_cast<uintptr_t>(&core); }

// Callers have no fence between announcing themselves and testing for Close; this supplies it to them all.
void FenceOtherThreads() {
  auto barrier = [](int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; };
  if (barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  std::this_thread::sleep_for(
      std::chrono::milliseconds(10));  // far longer than a store stays in a CPU's buffer
}

// exit() destroys the calling thread's thread-locals before any static, however that was made.
struct ExitSentinel {
  ~ExitSentinel() {
    if (gettid() == getpid()) Process::Get().BeginExit();
  }
};

void WatchThisThreadForExit() { [[maybe_unused]] thread_local ExitSentinel sentinel; }

// Usually this runs on the main thread. It also installs the fork handlers before any thread could race them.
[[gnu::constructor]] void WatchFromStart() {
  Process::Get();
  WatchThisThreadForExit();
}

}  // namespace

Activity::Activity(const Core& on, Slot* slot) : core(&on), loading(slot) {
  Process::Get().activities_.push_back(this);
}

Activity::~Activity() {
  std::erase(Process::Get().activities_, this);
  Process::Get().changed_.notify_all();
}

uintptr_t Entered::Enter(uintptr_t what) {
  std::atomic<uintptr_t>& inside = this_thread.inside;
  if (inside.load(std::memory_order_relaxed) == ThreadState::kUnknownThread)
    Process::Get().RegisterThisThread();
  const uintptr_t outer = inside.load(std::memory_order_relaxed);
  outermost_ = outer == ThreadState::kIdle;
  if (outermost_) inside.store(what, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return outer;
}

Entered::Entered(const Core& core) {
  const uintptr_t outer = Enter(AddressOf(core));
  if (outermost_ || outer == AddressOf(core)) return;
  const Lock lock = Process::Acquire();
  activity_ = new Activity(core);
}

Entered::~Entered() {
  if (outermost_) this_thread.inside.store(ThreadState::kIdle, std::memory_order_release);
  if (activity_ != nullptr) {
    const Lock lock = Process::Acquire();
    delete activity_;
  }
}

Process& Process::Get() {
  static Process& process = *new Process;
  return process;
}

Process::Process() {
  pthread_key_create(&thread_key_, [](void*) {
    const Lock lock = Acquire();
    std::erase(Get().threads_, &this_thread);
    this_thread.inside.store(ThreadState::kUnknownThread, std::memory_order_relaxed);
  });
  pthread_atfork([] { Get().BeforeFork(); },
                 [] {
                   --Get().forks_waiting_;
                   Get().changed_.notify_all();
                   Get().mutex_.unlock();
                 },
                 [] { Get().AfterForkInChild(); });
}

void Process::RegisterThisThread() {
  const Lock lock = Acquire();
  threads_.push_back(&this_thread);
  pthread_setspecific(thread_key_, &this_thread);
  this_thread.inside.store(ThreadState::kIdle, std::memory_order_relaxed);
}

bool Process::ForkPending() const { return forks_waiting_ > 0 && this_thread.init == nullptr; }

bool Process::ThisThreadIsInside(const Core& core) const {
  auto mine = [&](const Activity* activity) {
    return activity->core == &core && activity->thread == &this_thread;
  };
  return this_thread.inside.load(std::memory_order_relaxed) == AddressOf(core) ||
         this_thread.parallel_for == &core || std::ranges::any_of(activities_, mine);
}

void Process::WaitForOthers(Lock& lock, const Core& core, bool calls) {
  auto other = [](const ThreadState* thread) { return thread != &this_thread; };
  auto calling = [&](const ThreadState* thread) {
    return other(thread) && thread->inside.load(std::memory_order_acquire) == AddressOf(core);
  };
  auto active = [&](const Activity* activity) { return activity->core == &core && other(activity->thread); };
  if (calls && std::ranges::any_of(threads_, other)) {
    const Unlocked unlocked(lock);
    FenceOtherThreads();
  }
  // Polled, because the end of a call signals nothing.
  while (std::ranges::any_of(activities_, active) || (calls && std::ranges::any_of(threads_, calling))) {
    changed_.wait_for(lock, std::chrono::milliseconds(1));
  }
}

void Process::Add(Core& core) {
  WatchThisThreadForExit();  // before our lock: it takes that of the dynamic linker
  const Lock lock = Acquire();
  cores_.push_back(&core);
  RenewExitHandler();
}

void Process::Remove(Core& core) { std::erase(cores_, &core); }

// Only exit() on another thread than the main one depends on this. Handlers cannot be removed, hence the
// bound.
void Process::RenewExitHandler() {
  constexpr int kMostHandlers = 256;
  if (exit_handlers_ < kMostHandlers && std::atexit([] { Get().BeginExit(); }) == 0) ++exit_handlers_;
}

void Process::BeginExit() {
  if (exiting_.exchange(true)) return;
  const Lock lock = Acquire();
  for (Core* core : cores_) ReportToEnvironment(*core);
}

// Leaves the lock held.
void Process::BeforeFork() {
  Lock lock = Acquire();
  ++forks_waiting_;
  // An init that forks waits for no other init: that one may be forking too.
  auto in_the_way = [](const Activity* activity) {
    return activity->loading != nullptr && activity->thread != &this_thread &&
           (this_thread.init == nullptr || activity->mapping.load());
  };
  const Clock::time_point deadline = Clock::now() + kLongestForkDelay;
  while (std::ranges::any_of(activities_, in_the_way) && Clock::now() < deadline) {
    changed_.wait_for(lock, std::chrono::milliseconds(1));
  }
  lock.release();
}

void Process::AfterForkInChild() {
  new (&changed_) std::condition_variable;  // the old one counts waiters that are gone
  std::erase_if(threads_, [](const ThreadState* thread) { return thread != &this_thread; });
  std::erase_if(activities_, [](Activity* activity) {
    if (activity->thread == &this_thread) return false;
    if (activity->loading != nullptr) {
      activity->loading->failure = {ErrorCode::kInitFailed,
                                    "the process forked while another thread was loading it",
                                    "call Retry in the child, or Preload before forking"};
      activity->loading->phase = PluginState::kFailed;
    }
    return true;
  });
  forks_waiting_ = 0;
  ++generation_;
  mutex_.unlock();
}

}  // namespace lazyplug::runtime
