// Callables. Whoever is given one gets a guard in its place, which does for each call what the registry does
// for a function's: it checks the values, keeps Close waiting, and refuses once its plugin stops.
//
// The guard holds the callable as a handle, of the plugin that made it or else of the one that was given it.
// So it lives, keeps the registry open and is destroyed by the rules of handles.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/result.hpp>
#include <lazyplug/value.hpp>
#include <memory>

#include "runtime/calls/crossing.hpp"

namespace lazyplug::runtime {

Value GuardCallback(const lazyplug_value& callable, std::shared_ptr<const Signature> signature,
                    const Crossing& crossing, const Side& giver, const Side& taker);

// What it guards, if it is a guard for a callable that lives in `home`; else itself.
lazyplug_callback Unguarded(const lazyplug_callback& callback, const Handles& home);

// Of the callable that a guard has just called on this thread. Ask before anything else is called.
const Signature& SignatureOfRunningCallback();

bool IsWhole(const lazyplug_callback* callback);

// As `new_callback` in plugin.h.
Result<Value> NewCallback(const lazyplug_callback* callback, void (*destroy)(void* user));

}  // namespace lazyplug::runtime
