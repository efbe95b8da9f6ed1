// What a call needs at hand, once a name has been bound.
#pragma once

#include <lazyplug/plugin.h>

#include <atomic>
#include <lazyplug/signature.hpp>
#include <lazyplug/value.hpp>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "catalog/memo.hpp"
#include "runtime/lifecycle/plugin.hpp"
#include "runtime/reports/timed_call.hpp"

namespace lazyplug::runtime {

class Binder;

struct Target;

// A function in one generation of a plugin, or in one of its devices' libraries.
struct Implementation {
  const Plugin* plugin = nullptr;
  mutable backends::Code code = nullptr;  // the callee's, once calls may be direct
  const Target* target = nullptr;
  const Manifest::Function* declared = nullptr;
  catalog::Memo<backends::Callee> callee;
};

// The generation that serves a plugin's name; null once it is removed. So all its functions move at once.
using Serving = std::atomic<const Plugin*>;

// A name with a signature. Generations that agree on both share it.
struct Target {
  std::string name;  // "plugin.function"
  const Serving* serving = nullptr;
  Binder* binder = nullptr;
  Signature signature;
  std::vector<Value> defaults;                      // by parameter
  mutable std::atomic<const Implementation*> last;  // the one that is most likely wanted; never null
  mutable CallCounters counters;
};

}  // namespace lazyplug::runtime

// One way of calling a function: by the host or by a plugin, with some number of arguments.
struct lazyplug_import {
  // Set while a host's call needs no more than this pointer: the plugin is loaded, the registry is open and
  // not measuring, and `plain` holds.
  mutable std::atomic<const lazyplug::runtime::Implementation*> direct{nullptr};
  const lazyplug::runtime::Gate* gate = nullptr;
  uint32_t plain_results = 0;  // a bit for each kind of result that needs no further check

  const lazyplug::runtime::Target* target = nullptr;
  const lazyplug::runtime::Plugin* caller = nullptr;  // null for the host
  size_t count = 0;
  bool takes_packed = false;  // in results
  bool plain = false;         // the C++ types, or DynamicFunction, vouch for the arguments of a direct call
};
