// Bringing a plugin, and what it requires, from a manifest to running.
#pragma once

#include <lazyplug/registry.hpp>
#include <optional>

#include "runtime/core.hpp"
#include "runtime/messages.hpp"

namespace lazyplug::runtime {

// Without the lock. Each plugin loads once, however many threads ask; the others wait.
std::optional<Error> EnsureLoaded(Slot& slot, const Request& request);

// The rest needs the lock.

// The error if the manifests rule out loading this plugin.
std::optional<Error> CheckUsable(Core& core, const catalog::Entry& entry, const Request& request);
PluginStatus StatusOf(Slot& slot);
// Of the plugin and all that it requires.
void ForgetFailures(Slot& slot);

}  // namespace lazyplug::runtime
