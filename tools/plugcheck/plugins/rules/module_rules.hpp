#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "plugcheck/plugins/plugin_graph.hpp"
#include "plugcheck/plugins/plugin_set.hpp"
#include "plugcheck/report/reporter.hpp"

namespace plugcheck {

struct ModuleReport {
  std::size_t checked = 0;
  // Where a plugin imports another that it does not declare: as it is imported itself, or later.
  std::vector<PluginEdge> hidden_eager_edges;
  std::vector<PluginEdge> hidden_lazy_edges;
};

// Reads the module of each plugin in Python, and runs none. Throws Failure if a search path is no folder.
ModuleReport CheckModules(const PluginSet& set, const std::vector<std::string>& search_paths,
                          Reporter& reporter);

}  // namespace plugcheck
