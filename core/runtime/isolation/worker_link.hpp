// The host's end of the link to one worker process.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "runtime/isolation/link.hpp"
#include "runtime/lifecycle/plugin.hpp"

namespace lazyplug::isolation {

// How many threads answer a plugin's workers. They use the registry, so its stop waits for them. It is no
// atomic, whose waiters can miss their waking in GCC 12's library for Windows.
class ThreadCount {
 public:
  void Add(int change);
  void WaitForNone();

 private:
  platform::Mutex mutex_;
  platform::Signal changed_;
  int count_ ABSL_GUARDED_BY(mutex_) = 0;
};

class WorkerLink final : public Link {
 public:
  using Threads = std::shared_ptr<ThreadCount>;

  // Runs the program, and listens to it. Throws std::system_error. `plugin` must last until the link has
  // ended, and the threads are none.
  static std::shared_ptr<WorkerLink> Start(const runtime::Plugin& plugin, const Threads& threads);

  // Has the worker follow, if the host has changed its working directory.
  void FollowDirectory();

 private:
  WorkerLink(const runtime::Plugin& plugin, Threads threads,
             std::pair<platform::Socket, platform::Socket> ends);

  Result<Value> Serve(const Message& request) override;
  void StartThread(std::function<void()> work) override;
  std::string Finish() override { return child_.Finish(); }
  Limits limits() const override;
  bool OtherHasEnded() const override { return child_.HasEnded(); }

  const runtime::Plugin& plugin_;
  const Threads threads_;
  std::atomic<uint64_t> directory_;  // its hash
  const platform::Child child_;
};

}  // namespace lazyplug::isolation
