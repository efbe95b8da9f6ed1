// The host's end of the link to one worker process.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/threads.hpp"
#include "runtime/isolation/link.hpp"
#include "runtime/lifecycle/plugin.hpp"

namespace lazyplug::isolation {

// The threads that answer a plugin's workers. They use the registry, so its stop waits for them.
class LinkThreads {
 public:
  // It also joins those that have finished.
  void Start(std::function<void()> work);
  void JoinAll();

 private:
  struct Started {
    platform::Thread* thread;
    std::weak_ptr<void> work;  // the thread owns it
  };

  platform::Mutex mutex_;
  std::vector<Started> started_ ABSL_GUARDED_BY(mutex_);
};

class WorkerLink final : public Link {
 public:
  using Threads = std::shared_ptr<LinkThreads>;

  // Runs the program, and listens to it. Throws std::system_error. `plugin` must last until the link has
  // ended, and the threads are joined.
  static std::shared_ptr<WorkerLink> Start(const runtime::Plugin& plugin, const Threads& threads);

  // Has the worker follow, if the host has changed its working directory.
  void FollowDirectory();

 private:
  WorkerLink(const runtime::Plugin& plugin, Threads threads,
             std::pair<platform::Socket, platform::Socket> ends);

  Result<Value> Serve(const Message& request) override;
  void StartThread(std::function<void()> work) override { threads_->Start(std::move(work)); }
  std::string Finish() override { return child_.Finish(); }
  Limits limits() const override;
  bool OtherHasEnded() const override { return child_.HasEnded(); }

  const runtime::Plugin& plugin_;
  const Threads threads_;
  std::atomic<uint64_t> directory_;  // its hash
  const platform::Child child_;
};

}  // namespace lazyplug::isolation
