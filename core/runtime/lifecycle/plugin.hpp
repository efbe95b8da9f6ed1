// One plugin in one registry. It is also the context that the plugin's code gets.
#pragma once

#include <lazyplug/plugin.h>

#include <atomic>
#include <lazyplug/registry.hpp>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "backends/backend.hpp"
#include "runtime/lifecycle/gate.hpp"
#include "runtime/lifecycle/handles.hpp"
#include "runtime/lifecycle/snapshot.hpp"

namespace lazyplug::runtime {

class Engine;
class Plugin;
class Retirement;
struct Services;

// What the plugins of one registry share.
struct Surroundings {
  const Snapshot& snapshot;
  const Gate& gate;
  const lazyplug_host& host;
  const Services& services;  // what `host` works with
  Retirement& retirement;
  Engine& engine;
  // The one place that knows which backends there are. `afresh` is for a reload.
  std::unique_ptr<backends::Backend> (*choose_backend)(const Plugin& plugin, bool afresh);
};

class Plugin : public lazyplug_context {
 public:
  // `whole` is for a device's library: the plugin that it is part of.
  Plugin(const catalog::Entry& entry, const Surroundings& around, const Plugin* whole);
  static const Plugin& Of(const lazyplug_context* context) { return static_cast<const Plugin&>(*context); }

  const catalog::Entry& entry() const { return entry_; }
  const std::string& name() const { return entry_.name(); }
  const Surroundings& around() const { return around_; }
  Handles& handles() const { return *handles_; }
  // Unloaded, loading, loaded, failed or stopped.
  PluginState phase() const { return phase_.load(std::memory_order_acquire); }
  bool isolated() const { return isolated_; }
  const Plugin& whole() const { return whole_; }
  // Whether another has taken its name, or its manifest is gone. It may be running yet.
  bool retired() const { return whole_.retired_; }
  void Retire() const { retired_ = true; }
  // Pins the provider of a table or an object, until this plugin has stopped.
  void Borrow(const Plugin& provider) const;
  // Once it is loaded.
  const backends::Backend& backend() const { return *backend_; }

  // The rest is for the Loader, which sets the phase under its lock. It calls the others with no lock, on the
  // one thread that has claimed the plugin.
  void set_phase(PluginState phase) { phase_ = phase; }
  // Code that has been brought in, and is not yet the plugin's.
  struct Arrival {
    std::unique_ptr<backends::Backend> backend{};
    backends::Origin origin{};
    std::optional<base::Fault> fault{};
    Clock::time_point start = Clock::now();
  };
  // This one needs no claim.
  Arrival Bring(bool afresh) const noexcept;
  // Fills in the record's library and times.
  std::optional<base::Fault> Start(Arrival& arrival, LoadRecord& record) noexcept;
  void Stop();
  void ReturnBorrowed() const;

 private:
  const catalog::Entry& entry_;
  const Surroundings& around_;
  const Plugin& whole_;
  const bool isolated_;
  const std::shared_ptr<Handles> handles_;
  mutable std::atomic<bool> retired_{false};
  mutable platform::Mutex mutex_;
  mutable std::set<const Plugin*> borrowed_ ABSL_GUARDED_BY(mutex_);
  std::atomic<PluginState> phase_{PluginState::kUnloaded};
  std::unique_ptr<backends::Backend> backend_;
  std::string directory_text_;  // behind the context's `directory`
  uint64_t generation_ = 0;     // that of the process in which it started
};

}  // namespace lazyplug::runtime
