// The plugins that share an isolated one's worker.
#pragma once

#include <lazyplug/result.hpp>
#include <vector>

#include "catalog/resolver.hpp"

namespace lazyplug::isolation {

// `root`, and then all that it could reach and a worker could run. Those have their manifests as they are on
// disk now, since the worker will load their libraries from there, and it judges their versions.
Result<std::vector<catalog::Entry>> Company(const catalog::Entry& root, const catalog::Resolver& resolver);

}  // namespace lazyplug::isolation
