#pragma once

#include <lazyplug/plugin.h>

#include <span>

namespace lazyplug::runtime {

// The general path of every call, from the host or from a plugin: it checks, loads and measures.
lazyplug_status Invoke(const lazyplug_import& import, std::span<const lazyplug_value> args,
                       lazyplug_value* result) noexcept;

// As DynamicFunction's.
bool RunIfInterpreted(const lazyplug_import& import, void (*run)(void* data, void* user), void* data);

}  // namespace lazyplug::runtime
