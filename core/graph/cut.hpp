#pragma once

#include <cstddef>
#include <vector>

#include "graph/components.hpp"
#include "graph/digraph.hpp"

namespace lazyplug::graph {

inline constexpr std::size_t kExactCutNodes = 14;

// A small set of edges without which a component has no cycle, the most useful first. It is a smallest such
// set for components of up to kExactCutNodes nodes. Finding that is NP-hard in general, so larger components
// get the better of two heuristics, in O(edges log edges) time.
std::vector<EdgeIndex> EdgesToCut(const Digraph& graph, const Components& components, std::size_t component);

}  // namespace lazyplug::graph
