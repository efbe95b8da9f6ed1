#include "graph/components.hpp"

#include <algorithm>
#include <utility>

namespace lazyplug::graph {

// Tarjan's algorithm, with the call stack spelled out.
Components::Components(const Digraph& graph) : component_of_(graph.node_count(), kNone) {
  struct Visit {
    Node node;
    std::uint32_t next_edge;
    std::uint32_t low;
  };
  std::vector<std::uint32_t> arrival(graph.node_count(), kNone);
  std::vector<Visit> visits;
  std::vector<Node> unassigned;
  std::uint32_t clock = 0;
  std::uint32_t count = 0;
  const auto enter = [&](Node node) {
    arrival[node] = clock++;
    visits.push_back({node, 0, arrival[node]});
    unassigned.push_back(node);
  };

  for (Node root = 0; root < graph.node_count(); ++root) {
    if (arrival[root] == kNone) enter(root);
    while (!visits.empty()) {
      Visit& visit = visits.back();
      if (const auto edges = graph.out_edges(visit.node); visit.next_edge < edges.size()) {
        const Node next = graph.edge(edges[visit.next_edge++]).to;
        if (arrival[next] == kNone) {
          enter(next);
        } else if (component_of_[next] == kNone) {
          visit.low = std::min(visit.low, arrival[next]);
        }
        continue;
      }
      const Visit done = visit;
      visits.pop_back();
      if (done.low < arrival[done.node]) {
        visits.back().low = std::min(visits.back().low, done.low);
        continue;
      }
      while (component_of_[done.node] == kNone) {
        component_of_[unassigned.back()] = count;
        unassigned.pop_back();
      }
      ++count;
    }
  }

  members_ = Groups(count, component_of_);
  cyclic_.resize(count);
  for (const Edge& edge : graph.edges()) {
    if (component_of_[edge.from] == component_of_[edge.to]) cyclic_[component_of_[edge.from]] = true;
  }
}

ComponentGraph::ComponentGraph(const Digraph& whole, const Components& components, std::size_t component) {
  const auto nodes = components.nodes(component);
  for (const Node node : nodes) {
    for (const EdgeIndex index : whole.out_edges(node)) {
      if (components.component_of(whole.edge(index).to) == component) original_edges.push_back(index);
    }
  }
  std::ranges::sort(original_edges);

  const auto local = [&](Node node) {
    return static_cast<Node>(std::ranges::lower_bound(nodes, node) - nodes.begin());
  };
  std::vector<Edge> edges;
  edges.reserve(original_edges.size());
  for (const EdgeIndex index : original_edges) {
    edges.push_back({local(whole.edge(index).from), local(whole.edge(index).to)});
  }
  graph = Digraph(nodes.size(), std::move(edges));
}

}  // namespace lazyplug::graph
