#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/digraph.hpp"

namespace lazyplug::graph {

// The strong components of a graph, numbered in dependency order: an edge never leads to a later component.
// Built in linear time.
class Components {
 public:
  Components() = default;
  explicit Components(const Digraph& graph);

  std::size_t size() const { return members_.size(); }
  // In ascending order.
  std::span<const Node> nodes(std::size_t component) const { return members_[component]; }
  std::uint32_t component_of(Node node) const { return component_of_[node]; }
  // Whether the component holds a cycle: it has several nodes, or one with a loop.
  bool cyclic(std::size_t component) const { return cyclic_[component]; }

 private:
  std::vector<std::uint32_t> component_of_;
  Groups members_;
  std::vector<bool> cyclic_;
};

// One component as a graph of its own. Nodes and edges keep their relative order: its node i is
// `components.nodes(component)[i]`, and its edge i is edge `original_edges[i]` of the whole graph.
struct ComponentGraph {
  ComponentGraph(const Digraph& whole, const Components& components, std::size_t component);

  Digraph graph;
  std::vector<EdgeIndex> original_edges;
};

}  // namespace lazyplug::graph
