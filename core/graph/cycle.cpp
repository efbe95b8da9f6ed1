#include "graph/cycle.hpp"

#include <algorithm>
#include <cstdint>

namespace lazyplug::graph {
namespace {

// Breadth-first searches from each node in turn. Each keeps to larger nodes, because every cycle through a
// smaller one has been seen, and to the depth at which it could still beat the best cycle.
class CycleSearch {
 public:
  explicit CycleSearch(const Digraph& graph) : graph_(graph), marks_(graph.node_count()) {}

  std::vector<EdgeIndex> Run() {
    for (EdgeIndex index = 0; index < graph_.edge_count(); ++index) {
      if (graph_.edge(index).from == graph_.edge(index).to) return {index};
    }
    const std::size_t budget = kCycleSearchSteps + 8 * graph_.edge_count();
    for (Node start = 0; start < graph_.node_count() && steps_ < budget && best_.size() != 2; ++start) {
      const auto closes = [&](EdgeIndex index) { return graph_.edge(index).from > start; };
      if (std::ranges::any_of(graph_.in_edges(start), closes)) SearchFrom(start);
    }
    return best_;
  }

 private:
  struct Mark {
    Node search = kNone;  // the start of the last search to come here
    EdgeIndex via = kNone;
    std::uint32_t depth = 0;
  };

  void SearchFrom(Node start) {
    marks_[start] = {start, kNone, 0};
    queue_.assign(1, start);
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      const Node node = queue_[next];
      const std::uint32_t depth = marks_[node].depth + 1;
      if (!best_.empty() && depth >= best_.size()) return;
      for (const EdgeIndex index : graph_.out_edges(node)) {
        ++steps_;
        const Node to = graph_.edge(index).to;
        if (to == start) return Record(index);
        if (to < start || marks_[to].search == start) continue;
        marks_[to] = {start, index, depth};
        queue_.push_back(to);
      }
    }
  }

  void Record(EdgeIndex last) {
    best_.clear();
    for (EdgeIndex index = last; index != kNone; index = marks_[graph_.edge(index).from].via) {
      best_.push_back(index);
    }
    std::ranges::reverse(best_);
  }

  const Digraph& graph_;
  std::vector<Mark> marks_;
  std::vector<Node> queue_;
  std::vector<EdgeIndex> best_;
  std::size_t steps_ = 0;
};

}  // namespace

std::vector<EdgeIndex> ShortestCycle(const Digraph& graph, const Components& components,
                                     std::size_t component) {
  if (!components.cyclic(component)) return {};
  const ComponentGraph part(graph, components, component);
  std::vector<EdgeIndex> cycle = CycleSearch(part.graph).Run();
  for (EdgeIndex& index : cycle) index = part.original_edges[index];
  return cycle;
}

}  // namespace lazyplug::graph
