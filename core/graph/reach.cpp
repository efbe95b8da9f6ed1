#include "graph/reach.hpp"

#include <algorithm>

namespace lazyplug::graph {

Reach::Reach(const Digraph& graph, std::span<const Node> sources, Direction direction)
    : previous_(graph.node_count(), kNone), via_(graph.node_count(), kNone) {
  const auto visit = [this](Node node, Node previous, EdgeIndex via) {
    if (contains(node)) return;
    previous_[node] = previous;
    via_[node] = via;
    order_.push_back(node);
  };
  for (const Node source : sources) visit(source, source, kNone);
  const bool forward = direction == Direction::kForward;
  for (std::size_t next = 0; next < order_.size(); ++next) {
    const Node node = order_[next];
    for (const EdgeIndex index : forward ? graph.out_edges(node) : graph.in_edges(node)) {
      visit(forward ? graph.edge(index).to : graph.edge(index).from, node, index);
    }
  }
}

std::vector<EdgeIndex> Reach::PathTo(Node node) const {
  std::vector<EdgeIndex> path;
  for (; via_[node] != kNone; node = previous_[node]) path.push_back(via_[node]);
  std::ranges::reverse(path);
  return path;
}

std::vector<Node> Between(const Digraph& graph, std::span<const Node> from, std::span<const Node> to) {
  const Reach after(graph, from);
  const Reach before(graph, to, Direction::kBackward);
  std::vector<Node> nodes;
  for (Node node = 0; node < graph.node_count(); ++node) {
    if (after.contains(node) && before.contains(node)) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace lazyplug::graph
