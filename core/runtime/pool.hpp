// The threads behind parallel_for.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace lazyplug::runtime {

class Core;

using ParallelBody = void (*)(void* user, size_t begin, size_t end);

class Pool {
 public:
  static constexpr unsigned kMostThreads = 1024;

  // Starts as many of the workers as the system allows.
  Pool(const Core& core, unsigned workers);
  ~Pool();

  // False in the child of a fork, which has none of its threads.
  bool alive() const;

  // The caller works too, so a job finishes however busy the workers are. Many threads may call at once.
  void Run(size_t count, size_t grain, ParallelBody body, void* user);

 private:
  struct Job;
  void Work();
  void Help(Job& job) const;

  const Core& core_;
  const uint64_t generation_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::vector<Job*> jobs_;  // those that may have ranges left
  std::atomic<uint64_t> posts_{0};
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace lazyplug::runtime
