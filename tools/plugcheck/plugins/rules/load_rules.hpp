#pragma once

#include "plugcheck/plugins/plugin_set.hpp"
#include "plugcheck/plugins/rules/library_rules.hpp"
#include "plugcheck/report/reporter.hpp"

namespace plugcheck {

// Loads and stops each named plugin, and each library of its devices, in a child process of its own, with
// progress on standard error. It skips what `libraries` found unloadable, and whatever requires a plugin that
// did not load. Returns the table of costs.
Summary CheckLoads(const PluginSet& set, const Config& config, const LibraryReport& libraries,
                   double timeout_seconds, Reporter& reporter);

}  // namespace plugcheck
