#pragma once

#include <cstddef>
#include <vector>

#include "graph/components.hpp"
#include "graph/digraph.hpp"

namespace lazyplug::graph {

// The search for a shorter cycle stops after this many steps, plus 8 for each edge of the component.
inline constexpr std::size_t kCycleSearchSteps = std::size_t{1} << 20;

// The edges of a shortest cycle of a component, starting at the cycle's smallest node; none if it has no
// cycle. It is the shortest whenever nodes times edges is at most kCycleSearchSteps, and otherwise the
// shortest found within the bound. The answer depends only on the component's own nodes and edges and their
// relative order, so a subgraph that holds the whole component gives the same cycle.
std::vector<EdgeIndex> ShortestCycle(const Digraph& graph, const Components& components,
                                     std::size_t component);

}  // namespace lazyplug::graph
