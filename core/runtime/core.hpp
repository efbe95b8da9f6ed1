// The state behind a Registry. A member marked "locked" needs the Process lock; the others are constant or
// atomic.
#pragma once

#include <lazyplug/plugin.h>

#include <atomic>
#include <lazyplug/registry.hpp>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/fault.hpp"
#include "catalog/catalog.hpp"
#include "catalog/resolver.hpp"
#include "runtime/process.hpp"

namespace lazyplug::catalog {
class Verdicts;
}

namespace lazyplug::runtime {
struct Target;
using Code = decltype(lazyplug_function::call);
}  // namespace lazyplug::runtime

// One way of calling a function: by the host or by a plugin, with some number of arguments.
struct lazyplug_import {
  // Set while a host's call needs no more than this pointer: the plugin is loaded, the registry is open and
  // not measuring, and `plain` holds.
  mutable std::atomic<lazyplug::runtime::Code> direct{nullptr};
  const lazyplug_context* context = nullptr;
  lazyplug::runtime::Core* core = nullptr;
  uint32_t plain_results =
      0;  // the bits of the kinds that are allowed as the result and need no further check

  lazyplug::runtime::Target* target = nullptr;
  lazyplug::runtime::Slot* caller = nullptr;  // null for the host
  size_t count = 0;
  bool plain = false;  // the C++ types, or DynamicFunction, vouch for the arguments of a direct call
};

namespace lazyplug::runtime {

class Pool;
struct HandleShell;

// A plugin's function, made when it is first bound.
struct Target {
  std::string name;  // "plugin.function"
  const Manifest::Function* declared = nullptr;
  Slot* slot = nullptr;
  Signature signature;
  std::vector<Value> defaults;  // by parameter
  std::atomic<Code> code{nullptr};
  std::list<lazyplug_import> imports;  // locked

  std::atomic<uint64_t> calls{0};
  std::atomic<int64_t> self_ns{0};
  std::atomic<int64_t> total_ns{0};
};

// A plugin in one registry, made when it is first asked about. It is also the plugin's context.
struct Slot : lazyplug_context {
  Slot(Core& owner, const catalog::Entry& plugin);
  static Slot& Of(const lazyplug_context* context) {
    return const_cast<Slot&>(static_cast<const Slot&>(*context));
  }
  const std::string& name() const { return entry.name(); }

  Core& core;
  const catalog::Entry& entry;
  // Unloaded, loading, loaded, failed or stopped. Changed under the lock; "loaded" publishes `descriptor`.
  std::atomic<PluginState> phase;
  const lazyplug_plugin* descriptor = nullptr;
  std::string directory_text;  // behind the context's `directory`

  uint64_t generation = 0;                             // locked; that of the process when it loaded
  std::optional<base::Fault> failure;                  // locked
  std::optional<size_t> last_load;                     // locked; in Core::loads
  std::vector<std::string> chain;                      // locked; the plugins that led to its load
  std::map<std::string, Target, std::less<>> targets;  // locked
  std::list<HandleShell*> handles;                     // locked
};

class Core {
 public:
  Core(Options given, const std::vector<std::string>& directories, std::vector<catalog::Entry> preset);
  ~Core();

  // Locked.
  Slot& SlotOf(const catalog::Entry& entry);
  std::vector<CallRecord> CallRecords() const;
  // Sends every call through the general path again.
  void ClearDirectCalls();

  // Without the lock.
  void Log(LogLevel level, std::string_view plugin, std::string_view message) const;
  Pool& pool();
  unsigned thread_count();

  const Clock::time_point opened = Clock::now();
  const Options options;
  const catalog::Catalog catalog;
  const catalog::Resolver resolver;
  std::weak_ptr<Lease> lease;
  std::atomic<bool> closed{false};
  std::atomic<Measure> measure;

  const std::unique_ptr<catalog::Verdicts> verdicts;      // locked
  std::unordered_map<const catalog::Entry*, Slot> slots;  // locked
  std::vector<Slot*> load_order;                          // locked
  std::vector<LoadRecord> loads;                          // locked
  std::vector<const lazyplug_import*> direct_calls;       // locked
  size_t held_interfaces = 0;                             // locked
  bool stopping = false;                                  // locked
  bool reported = false;                                  // locked

 private:
  std::atomic<unsigned> thread_count_{0};
  std::atomic<Pool*> pool_{nullptr};
};

// The host's hold on a Core: the one count that Registry, Function, Interface and Handle share.
class Lease {
 public:
  explicit Lease(std::unique_ptr<Core> core);
  Lease(const Lease&) = delete;
  ~Lease();

  Core& core() const { return *core_; }

 private:
  std::unique_ptr<Core> core_;
};

}  // namespace lazyplug::runtime
