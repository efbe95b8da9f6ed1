// From names to plugins and functions. Nothing here loads; none of it needs the lock.
#pragma once

#include <lazyplug/result.hpp>
#include <optional>
#include <string_view>

#include "runtime/core.hpp"
#include "runtime/messages.hpp"

namespace lazyplug::runtime {

// Any plugin of the catalog, disabled or broken ones too.
Result<const catalog::Entry*> FindPlugin(const Core& core, std::string_view name);
// One that is neither.
Result<const catalog::Entry*> FindReadablePlugin(Core& core, std::string_view name, const Request& request);

// What the caller's manifest says of a plugin or an interface; an error if it says nothing.
Result<const Manifest::Dependency*> FindDeclared(const Slot& caller, std::string_view name,
                                                 std::string_view reason);
// The error for a declared dependency that does not resolve.
Error Unresolved(const Slot& caller, const Manifest::Dependency& dependency, ErrorCode why_not,
                 std::string_view reason);

// `caller` is null for the host. With no `expected` signature, everything is checked at each call.
Result<const lazyplug_import*> Bind(Core& core, Slot* caller, std::string_view name,
                                    std::optional<std::string_view> expected);

}  // namespace lazyplug::runtime
