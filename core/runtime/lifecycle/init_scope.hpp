// The rule that keeps loading free of deadlock: during an init, a thread reaches only what that plugin
// requires. All of that is loaded already, so an init never waits for a load.
#pragma once

#include <optional>
#include <utility>

#include "runtime/lifecycle/gate.hpp"
#include "runtime/lifecycle/plugin.hpp"

namespace lazyplug::runtime {

// Marks this thread as working for the init of `plugin`.
class InitScope {
 public:
  explicit InitScope(const Plugin& plugin)
      : plugin_(plugin), outer_(std::exchange(ThisThread().init, this)) {}
  InitScope(const InitScope&) = delete;
  ~InitScope() { ThisThread().init = outer_; }

  // A thread that an init has started is under the same rule; it shows by calling with that plugin's context.
  // Such a call may outlast the init, and is then free.
  static void Adopt(const Plugin* caller, std::optional<InitScope>& scope) {
    if (caller != nullptr && caller->phase() == PluginState::kLoading) scope.emplace(*caller);
  }

  // The plugin of that registry whose init this thread works for; null if there is none.
  static const Plugin* Running(const Gate& gate) {
    for (const InitScope* scope = ThisThread().init; scope != nullptr; scope = scope->outer_) {
      const Plugin& plugin = scope->plugin_;
      if (&plugin.around().gate == &gate && plugin.phase() == PluginState::kLoading) return &plugin;
    }
    return nullptr;
  }

 private:
  Entered entered_;  // keeps the host's calls on this thread off their direct path
  const Plugin& plugin_;
  const InitScope* outer_;
};

}  // namespace lazyplug::runtime
