// Shared memory, kept for the next call: faulting in fresh pages costs several times as much as filling them.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "platform/child.hpp"
#include "platform/mutex.hpp"

namespace lazyplug::isolation {

using Segment = std::shared_ptr<platform::SharedMemory>;

// Those that this process has made, or has received. Any thread may call any method.
class Segments : public std::enable_shared_from_this<Segments> {
 public:
  // One of at least that size, which comes back here at its last release. Throws std::system_error.
  Segment Take(size_t size);
  // The same for a tensor that a plugin may keep; null if it keeps too many, or there is none to have.
  Segment TakeForTensor(size_t size);
  // The one of those that holds this memory; null if none does.
  Segment Holding(const char* begin, const char* end);

  // Throws std::system_error.
  Segment Map(const platform::Descriptor& received);
  // Unmaps all that are not in use, now and as they come back.
  void Close();

 private:
  struct Idle {
    Segment memory;
    uint64_t identity = 0;
  };
  // Returns what it pushes out, which is unmapped after the lock.
  std::list<Idle> Keep(std::list<Idle>& idle, Idle fresh) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  platform::Mutex mutex_;
  std::list<Idle> own_ ABSL_GUARDED_BY(mutex_);  // the latest first
  std::list<Idle> received_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<platform::SharedMemory>> tensors_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace lazyplug::isolation
