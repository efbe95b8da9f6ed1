#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "plugcheck/plugins/plugin_graph.hpp"
#include "plugcheck/plugins/plugin_set.hpp"
#include "plugcheck/report/reporter.hpp"

namespace plugcheck {

struct LibraryReport {
  std::size_t checked = 0;
  // Where a plugin links another that it does not require.
  std::vector<PluginEdge> hidden_edges;
  // Those whose library for this CPU has a fault that would stop it from loading.
  std::set<const Plugin*> unloadable;
  std::set<const lazyplug::Manifest::Device*> unloadable_devices;
};

// Reads each named plugin's library, its variants for this architecture and its devices'. Runs none of them.
// It is in elf_rules.cpp on Linux, and elsewhere in library_file_rules.cpp.
LibraryReport CheckLibraries(const PluginSet& set, Reporter& reporter);

}  // namespace plugcheck
