// Reasons not to take a plugin's new manifest in place of its old one.
#pragma once

#include <optional>
#include <span>

#include "catalog/resolver.hpp"
#include "catalog/verdicts.hpp"

namespace lazyplug::runtime {

// A function that it drops, or whose signature it changes.
std::optional<catalog::Obstacle> FindChangedSignature(const catalog::Entry& old, const catalog::Entry& fresh);

// A dependency of one of `dependants` that led to `old`, and leads nowhere after the change.
std::optional<catalog::Obstacle> FindRefusingDependant(const catalog::Entry& old,
                                                       const catalog::Resolver& before,
                                                       const catalog::Resolver& after,
                                                       std::span<const catalog::Entry* const> dependants);

}  // namespace lazyplug::runtime
