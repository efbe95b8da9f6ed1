// The threads behind parallel_for. None starts before there is work for it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "platform/mutex.hpp"
#include "platform/threads.hpp"
#include "runtime/lifecycle/gate.hpp"

namespace lazyplug::runtime {

using ParallelBody = void (*)(void* user, size_t begin, size_t end);

// Many threads may use it at once.
class Pool {
 public:
  // `threads` is the option: 0 leaves it to the environment.
  Pool(const Gate& gate, unsigned threads) : gate_(gate), option_(threads) {}
  ~Pool();

  // With the caller.
  unsigned thread_count();
  // The caller works too, so a job finishes however busy the workers are.
  void Run(size_t count, size_t grain, ParallelBody body, void* user);

 private:
  struct Job;
  unsigned OwnThreadCount();
  bool RunOnBorrowedThreads(Job& job) const;
  void StartWorkers(unsigned count);
  void ForgetParentsWorkers() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Waits for one; null when the pool stops.
  Job* TakeJob();
  void Work();
  void Help(Job& job) const;

  const Gate& gate_;
  const unsigned option_;
  std::atomic<unsigned> thread_count_{0};
  std::atomic<uint64_t> posts_{0};
  platform::Mutex mutex_;
  platform::Signal posted_;
  platform::Signal finished_;
  std::vector<Job*> jobs_ ABSL_GUARDED_BY(mutex_);  // those that may have ranges left
  std::vector<platform::Thread*> workers_ ABSL_GUARDED_BY(mutex_);
  uint64_t generation_ ABSL_GUARDED_BY(mutex_) = ForkGeneration();
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace lazyplug::runtime
