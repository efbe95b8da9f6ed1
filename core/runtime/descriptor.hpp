// Reading what a library says of itself.
#pragma once

#include <lazyplug/plugin.h>

#include <lazyplug/manifest.hpp>
#include <optional>
#include <string_view>

#include "base/fault.hpp"

namespace lazyplug::runtime {

// The first way in which the descriptor is malformed, too new, or differs from the manifest.
std::optional<base::Fault> CompareDescriptor(const lazyplug_plugin* descriptor, const Manifest& manifest);

// For a descriptor that passed. Null if it has none of that name.
const lazyplug_function* FindExport(const lazyplug_plugin& descriptor, std::string_view name);
const lazyplug_interface* FindTable(const lazyplug_plugin& descriptor, std::string_view id);

}  // namespace lazyplug::runtime
