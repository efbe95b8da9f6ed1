#include "platform/mutex.hpp"

#include <thread>

namespace lazyplug::platform {
namespace {

std::atomic<int> frozen{0};
std::atomic<int> locking_threads{0};  // those that hold a Mutex, or wait for one
constinit thread_local int held_locks = 0;

}  // namespace

// Only a thread's first lock waits for the thaw: with one in hand, it must be able to finish.
void Mutex::Acquire() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  if (held_locks++ == 0) {
    for (++locking_threads; frozen != 0; ++locking_threads) {
      --locking_threads;
      frozen.wait(1);
    }
  }
  mutex_.lock();
}

void Mutex::Release() ABSL_NO_THREAD_SAFETY_ANALYSIS {
  mutex_.unlock();
  if (--held_locks == 0) --locking_threads;
}

void Signal::Wait(Mutex& mutex) {
  const uint32_t seen = wakes_;
  mutex.Release();
  wakes_.wait(seen);
  mutex.Acquire();
}

void Signal::WakeAll() {
  ++wakes_;
  wakes_.notify_all();
}

void FreezeLocks() {
  while (frozen.exchange(1) != 0) frozen.wait(1);
  while (locking_threads != 0) std::this_thread::yield();
  ++held_locks;  // so that this thread can still take them
}

void ThawLocks(bool in_child) {
  --held_locks;
  if (in_child) locking_threads = 0;  // a thread that is gone may have been on its way to wait
  frozen = 0;
  frozen.notify_all();
}

}  // namespace lazyplug::platform
