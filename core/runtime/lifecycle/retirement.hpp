// Plugins that have been replaced. Each stops once the calls that may have found it have returned, and
// nothing pins it. Any thread may call any method.
#pragma once

#include <vector>

#include "platform/mutex.hpp"
#include "platform/threads.hpp"
#include "runtime/lifecycle/loader.hpp"

namespace lazyplug::runtime {

class Retirement {
 public:
  Retirement(Loader& loader, const Gate& gate) : loader_(loader), gate_(gate) {}
  // The gate must be closed.
  ~Retirement();

  // No name may lead to them any more.
  void Add(std::span<const Plugin* const> plugins);
  // Stops those that are ready, on this thread, unless it is inside a plugin. It waits for no call.
  void StopUnused();
  // The same on a thread of its own, which ends when no plugin is waiting for a call to return.
  void StopUnusedSoon();

 private:
  // Returns whether any are left that wait for a call.
  bool Sweep();
  std::vector<Plugin*> TakeUnused();
  void SweepWhileNeeded();
  void ForgetParentsThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Loader& loader_;
  const Gate& gate_;
  platform::Mutex mutex_;
  std::vector<const Plugin*> called_ ABSL_GUARDED_BY(mutex_);  // a marked call may be in them
  std::vector<const Plugin*> pinned_ ABSL_GUARDED_BY(mutex_);
  platform::Thread* sweeper_ ABSL_GUARDED_BY(mutex_) = nullptr;
  bool sweeping_ ABSL_GUARDED_BY(mutex_) = false;
  bool asked_ ABSL_GUARDED_BY(mutex_) = false;
  uint64_t forks_ ABSL_GUARDED_BY(mutex_) = ForkGeneration();
};

}  // namespace lazyplug::runtime
