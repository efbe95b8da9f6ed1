#include "runtime/lifecycle/retirement.hpp"

#include <algorithm>
#include <thread>

#include "platform/threads.hpp"
#include "runtime/lifecycle/exit.hpp"

namespace lazyplug::runtime {

using platform::Lock;

Retirement::~Retirement() {
  platform::Thread* sweeper = nullptr;
  {
    const Lock lock(mutex_);
    ForgetParentsThread();
    std::swap(sweeper, sweeper_);
  }
  if (sweeper != nullptr) platform::Join(sweeper);
}

// The child of a fork cannot join it.
void Retirement::ForgetParentsThread() {
  if (std::exchange(forks_, ForkGeneration()) == ForkGeneration()) return;
  sweeper_ = nullptr;
  sweeping_ = false;
}

void Retirement::Add(std::span<const Plugin* const> plugins) {
  if (plugins.empty()) return;
  for (const Plugin* plugin : plugins) plugin->Retire();
  gate_.MarkRunningCalls();
  {
    const Lock lock(mutex_);
    called_.insert(called_.end(), plugins.begin(), plugins.end());
  }
  StopUnused();
}

void Retirement::StopUnused() {
  if (gate_.HasThisThreadInside() || ThisThread().where() == ThreadState::kNoGate || Sweep())
    StopUnusedSoon();
}

// Without a thread, the next release or reload tries again.
void Retirement::StopUnusedSoon() try {
  if (gate_.closed() || Exiting()) return;
  const std::vector<unsigned> cpus = platform::UsableCpus();
  platform::Thread* finished = nullptr;
  {
    const Lock lock(mutex_);
    ForgetParentsThread();
    asked_ = true;
    if (sweeping_) return;
    finished =
        std::exchange(sweeper_, platform::StartWorker("lazyplug-stop", cpus, [this] { SweepWhileNeeded(); }));
    sweeping_ = true;
  }
  if (finished != nullptr) platform::Join(finished);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
}

// The end of a call signals nothing, so it polls.
void Retirement::SweepWhileNeeded() {
  using std::chrono::milliseconds;
  for (milliseconds pause(1);; pause = std::min(2 * pause, milliseconds(50))) {
    if (Sweep()) {
      std::this_thread::sleep_for(pause);
      continue;
    }
    const Lock lock(mutex_);
    sweeping_ = std::exchange(asked_, false);
    if (!sweeping_) return;
  }
}

bool Retirement::Sweep() {
  const Activity sweep(gate_);
  while (!gate_.closed() && !Exiting()) {
    const std::vector<Plugin*> unused = TakeUnused();
    for (Plugin* part : unused) loader_.Stop(*part);
    const Lock lock(mutex_);
    if (unused.empty()) return !called_.empty();
  }
  return false;
}

// Only a call could pin a plugin that nothing pins, so the calls come first.
std::vector<Plugin*> Retirement::TakeUnused() {
  const Lock lock(mutex_);
  if (!called_.empty() && !Gate::AnyMarkedCall()) {
    pinned_.insert(pinned_.end(), called_.begin(), called_.end());
    called_.clear();
  }
  std::vector<Plugin*> unused;
  std::erase_if(pinned_, [&](const Plugin* plugin) {
    const std::vector<Plugin*> parts = loader_.PartsOf(*plugin);
    if (std::ranges::any_of(parts, [](const Plugin* part) { return part->handles().pinned(); })) return false;
    unused.insert(unused.end(), parts.begin(), parts.end());
    return true;
  });
  return unused;
}

}  // namespace lazyplug::runtime
