// Windows has no fork, so these are plain locks.
#include "platform/mutex.hpp"

#include "platform/windows/wide.hpp"

namespace lazyplug::platform {

void Mutex::Acquire() ABSL_NO_THREAD_SAFETY_ANALYSIS { mutex_.lock(); }

void Mutex::Release() ABSL_NO_THREAD_SAFETY_ANALYSIS { mutex_.unlock(); }

void Signal::Wait(Mutex& mutex) {
  uint32_t seen = wakes_;
  mutex.Release();
  WaitOnAddress(&wakes_, &seen, sizeof seen, INFINITE);
  mutex.Acquire();
}

void Signal::WakeAll() {
  ++wakes_;
  WakeByAddressAll(&wakes_);
}

void FreezeLocks() {}

void ThawLocks(bool) {}

}  // namespace lazyplug::platform
