// Handles. One held by the host keeps the registry open; one held by a plugin must not, or the registry would
// keep itself alive. So they differ in their owner, and calls swap it at the border.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/value.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "platform/mutex.hpp"
#include "runtime/lifecycle/gate.hpp"

namespace lazyplug::runtime {

class Plugin;

// Those that one plugin has made. Each shares in this, so it is safe to release even after the registry is
// gone.
class Handles : public std::enable_shared_from_this<Handles> {
 public:
  Handles(const Plugin& maker, const Gate& gate) : maker_(maker), gate_(gate) {}

  // Takes over `object`, also if it throws. What the plugin was only given to hold does not `pin` it.
  Value New(const lazyplug_handle_type& type, void* object, bool pins = true);

  // Null if the plugin that made it is not behind this gate.
  static const Plugin* MakerOf(const lazyplug_value& handle, const Gate& gate);
  bool Made(const lazyplug_value& handle) const;
  static bool IsHeldAsByPlugin(const lazyplug_value& handle);
  static Value HoldAsPlugin(const lazyplug_value& handle);
  // None if its last reference has gone. The caller must know that its `destroy` has not returned.
  static Value HoldIfAlive(const lazyplug_value& handle);
  static Value HoldAsHost(const lazyplug_value& handle, std::shared_ptr<void> registry);

  // Begins a call to an object that is a callable, which the maker's stop then waits for. False if it is too
  // late: the maker is stopping, or the registry is closed and this is no part of a call that it waits for.
  bool Admit(std::optional<Activity>& call);

  // A plugin that has been replaced keeps running while it is pinned: by a handle, a table or an object.
  void Pin() { ++pins_; }
  // The registry must still exist. The last release `by_host` stops such a plugin on this very thread.
  void Unpin(bool by_host);
  bool pinned() const { return pins_ > 0; }

  // Before the maker's shutdown: the host's references stop keeping the objects alive.
  void EndHostsReferences();
  // After it: what is left will never be destroyed, because a destructor may need the state.
  void Abandon();

 private:
  struct Shell;
  class HostsReference;

  void Destroy(const lazyplug_handle& handle, bool pins) noexcept;

  const Plugin& maker_;
  const Gate& gate_;
  std::atomic<size_t> pins_{0};
  platform::Mutex mutex_;
  std::map<uint64_t, Value> hosts_references_ ABSL_GUARDED_BY(mutex_);  // by ticket, so the oldest first
  uint64_t tickets_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  bool abandoned_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace lazyplug::runtime
