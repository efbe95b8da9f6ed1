// Handles. One held by the host keeps the registry's Lease; one held by a plugin must not, or the registry
// would keep itself alive. So they differ in their owner, and calls swap it at the border.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/value.hpp>

#include "runtime/core.hpp"

namespace lazyplug::runtime {

// Takes over `object`, also if it throws.
Value NewHandle(Slot& maker, const lazyplug_handle_type& type, void* object);

// The plugin of `core` that made it; null if another registry did.
const Slot* MakerOf(const lazyplug_value& handle, const Core& core);

bool IsHeldAsByPlugin(const lazyplug_value& handle);
Value HoldAsPlugin(const lazyplug_value& handle);
Value HoldAsHost(const lazyplug_value& handle, const Core& core);

// With the lock. Both leave the handles safe to release.
// Before the maker's shutdown: the host's references stop keeping the objects alive.
void EndHostsHandles(Lock& lock, Slot& maker);
// After it: what is left will never be destroyed, because a destructor may need the state.
void AbandonHandles(Slot& maker);

}  // namespace lazyplug::runtime
