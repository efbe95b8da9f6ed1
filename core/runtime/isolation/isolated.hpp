// The backend of a plugin that runs in a worker process. Unlike the others it knows the catalog, because the
// worker is a registry of its own, which loads what the plugin requires and uses.
#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "runtime/lifecycle/plugin.hpp"

namespace lazyplug::isolation {

std::unique_ptr<backends::Backend> Isolated(const runtime::Plugin& plugin);

}  // namespace lazyplug::isolation
