// A plugin's [config], and the host's overrides.
#pragma once

#include <lazyplug/result.hpp>
#include <lazyplug/value.hpp>
#include <optional>
#include <string>

#include "runtime/lifecycle/plugin.hpp"

namespace lazyplug::runtime {

// The first override with an unknown key or of the wrong type.
std::optional<Error> CheckOverrides(const Snapshot& snapshot);
std::optional<Error> CheckOverrides(const Options& options, const catalog::Entry& entry);

Result<Value> ReadSetting(const Plugin& plugin, const std::string& key);

}  // namespace lazyplug::runtime
