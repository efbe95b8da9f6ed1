// A plugin's [config], and the host's overrides.
#pragma once

#include <lazyplug/result.hpp>
#include <lazyplug/value.hpp>
#include <optional>
#include <string>

#include "runtime/core.hpp"

namespace lazyplug::runtime {

// The first override with an unknown key or of the wrong type.
std::optional<Error> CheckOverrides(const Core& core);

Result<Value> ReadSetting(const Slot& slot, const std::string& key);

}  // namespace lazyplug::runtime
