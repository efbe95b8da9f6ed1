// The rule that keeps loading free of deadlock: during an init, a thread reaches only what that plugin
// requires. All of that is loaded already, so an init never waits for a load.
#pragma once

#include <lazyplug/result.hpp>
#include <optional>

#include "runtime/core.hpp"
#include "runtime/process.hpp"

namespace lazyplug::runtime {

// Marks this thread as working for the init of `slot`. Made and destroyed without the lock.
class InitScope {
 public:
  explicit InitScope(const Slot& slot) : slot_(slot), outer_(std::exchange(this_thread.init, this)) {}
  InitScope(const InitScope&) = delete;
  ~InitScope() { this_thread.init = outer_; }

  // A thread that an init has started is under the same rule; it shows by calling with that plugin's context.
  // Such a call may outlast the init, and is then free.
  static void Adopt(const Slot* caller, std::optional<InitScope>& scope) {
    if (caller != nullptr && caller->phase.load(std::memory_order_relaxed) == PluginState::kLoading) {
      scope.emplace(*caller);
    }
  }

  // The error if this thread may not reach `target` now. Without the lock.
  static std::optional<Error> Check(const Slot& target, std::string_view reason);

 private:
  Entered entered_;  // keeps the host's calls on this thread off their direct path
  const Slot& slot_;
  const InitScope* outer_;
};

}  // namespace lazyplug::runtime
