#include "graph/cut.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <queue>
#include <utility>

#include "graph/cycle.hpp"

namespace lazyplug::graph {
namespace {

using EdgeList = std::vector<EdgeIndex>;

// The steps that each refinement may take: 64 passes over the graph, and fewer over a large one.
std::size_t RefinementBudget(const Digraph& graph) {
  return std::min(64 * (graph.node_count() + graph.edge_count()), std::size_t{1} << 21);
}

Digraph WithEdges(const Digraph& graph, const EdgeList& kept) {
  std::vector<Edge> edges;
  edges.reserve(kept.size());
  for (const EdgeIndex index : kept) edges.push_back(graph.edge(index));
  return {graph.node_count(), std::move(edges)};
}

// Those of `edges` that lie on a cycle made of `edges`.
EdgeList OnCycles(const Digraph& graph, EdgeList edges) {
  const Components components(WithEdges(graph, edges));
  std::erase_if(edges, [&](EdgeIndex index) {
    return components.component_of(graph.edge(index).from) != components.component_of(graph.edge(index).to);
  });
  return edges;
}

// Any order of the nodes gives a cut: the edges that don't point forward. The longest come first.
EdgeList BackwardEdges(const Digraph& graph, const std::vector<std::uint32_t>& position) {
  const auto span = [&](EdgeIndex index) {
    return std::int64_t{position[graph.edge(index).to]} - position[graph.edge(index).from];
  };
  EdgeList cut;
  for (EdgeIndex index = 0; index < graph.edge_count(); ++index) {
    if (span(index) <= 0) cut.push_back(index);
  }
  std::ranges::sort(cut, {}, [&](EdgeIndex index) { return std::pair(span(index), index); });
  return cut;
}

// The best order, by dynamic programming over the sets of nodes that can come first.
std::vector<std::uint32_t> ExactOrder(const Digraph& graph) {
  const std::size_t count = graph.node_count();
  const std::uint32_t all = (1U << count) - 1;
  // targets[node][k] is the set of nodes to which the node has more than k edges.
  std::vector<std::vector<std::uint32_t>> targets(count);
  std::vector<std::uint32_t> parallel(count * count);
  for (const Edge& edge : graph.edges()) {
    const std::uint32_t k = parallel[edge.from * count + edge.to]++;
    if (k == targets[edge.from].size()) targets[edge.from].push_back(0);
    targets[edge.from][k] |= 1U << edge.to;
  }

  std::vector<std::uint32_t> cost(all + 1, kNone);
  std::vector<std::uint8_t> last(all + 1);
  cost[0] = 0;
  for (std::uint32_t set = 1; set <= all; ++set) {
    for (std::uint32_t rest = set; rest != 0; rest &= rest - 1) {
      const int node = std::countr_zero(rest);
      std::uint32_t total = cost[set ^ (1U << node)];
      for (const std::uint32_t layer : targets[node]) total += std::popcount(layer & set);
      if (total > cost[set]) continue;
      cost[set] = total;
      last[set] = node;
    }
  }
  std::vector<std::uint32_t> position(count);
  for (std::uint32_t set = all; set != 0; set ^= 1U << last[set])
    position[last[set]] = std::popcount(set) - 1;
  return position;
}

// The order of Eades, Lin and Smyth: sinks go last, sources go first, and failing those, the node with the
// most edges out for its edges in.
std::vector<std::uint32_t> GreedyOrder(const Digraph& graph) {
  const auto count = static_cast<std::uint32_t>(graph.node_count());
  std::vector<std::int32_t> in(count);
  std::vector<std::int32_t> out(count);
  for (const Edge& edge : graph.edges()) {
    ++out[edge.from];
    ++in[edge.to];
  }
  const auto urgency = [&](Node node) {
    return in[node] == 0 || out[node] == 0 ? INT32_MAX : out[node] - in[node];
  };
  // Holds stale entries too. Nodes are complemented so that the smallest wins a tie.
  std::priority_queue<std::pair<std::int32_t, Node>> queue;
  for (Node node = 0; node < count; ++node) queue.emplace(urgency(node), ~node);

  std::vector<std::uint32_t> position(count, kNone);
  const auto lose_edge = [&](Node node, std::vector<std::int32_t>& degree) {
    if (position[node] != kNone) return;
    --degree[node];
    queue.emplace(urgency(node), ~node);
  };
  for (std::uint32_t front = 0, back = count; front < back;) {
    const Node node = ~queue.top().second;
    const bool stale = position[node] != kNone || queue.top().first != urgency(node);
    queue.pop();
    if (stale) continue;
    position[node] = out[node] == 0 ? --back : front++;
    for (const EdgeIndex index : graph.out_edges(node)) lose_edge(graph.edge(index).to, in);
    for (const EdgeIndex index : graph.in_edges(node)) lose_edge(graph.edge(index).from, out);
  }
  return position;
}

// Cuts, again and again, the edge of a shortest cycle that leaves the fewest edges on cycles. This finds the
// few stray edges in an otherwise layered graph, which degrees alone do not show.
EdgeList PeelCycles(const Digraph& graph) {
  EdgeList cut;
  EdgeList live(graph.edge_count());
  std::iota(live.begin(), live.end(), 0);
  for (std::size_t budget = RefinementBudget(graph); !live.empty();) {
    const Digraph rest = WithEdges(graph, live);
    const Components components(rest);
    const EdgeList cycle = ShortestCycle(rest, components, components.component_of(rest.edge(0).from));
    const std::size_t cost = cycle.size() * (rest.node_count() + rest.edge_count());
    if (cost > budget) {
      for (const EdgeIndex index : BackwardEdges(rest, GreedyOrder(rest))) cut.push_back(live[index]);
      break;
    }
    budget -= cost;
    EdgeList best = live;
    cut.push_back(kNone);
    for (const EdgeIndex index : cycle) {
      EdgeList trial = live;
      trial.erase(trial.begin() + index);
      trial = OnCycles(graph, std::move(trial));
      if (trial.size() > best.size()) continue;
      best = std::move(trial);
      cut.back() = live[index];
    }
    live = std::move(best);
  }
  return cut;
}

// Gives back, least useful first, the edges that close no cycle once the others are cut.
EdgeList WithoutNeedlessEdges(const Digraph& graph, EdgeList cut) {
  std::vector<bool> is_cut(graph.edge_count());
  for (const EdgeIndex index : cut) is_cut[index] = true;
  std::vector<EdgeIndex> seen_for(graph.node_count(), kNone);
  std::vector<Node> queue;
  const std::size_t budget = std::min(8 * RefinementBudget(graph), std::size_t{1} << 21);
  std::size_t steps = 0;
  for (auto candidate = cut.rbegin(); candidate != cut.rend() && steps < budget; ++candidate) {
    const Edge& edge = graph.edge(*candidate);
    queue.assign(1, edge.to);
    seen_for[edge.to] = *candidate;
    for (std::size_t next = 0; next < queue.size() && seen_for[edge.from] != *candidate; ++next) {
      for (const EdgeIndex index : graph.out_edges(queue[next])) {
        ++steps;
        const Node to = graph.edge(index).to;
        if (!is_cut[index] && std::exchange(seen_for[to], *candidate) != *candidate) queue.push_back(to);
      }
    }
    is_cut[*candidate] = seen_for[edge.from] == *candidate;
  }
  std::erase_if(cut, [&](EdgeIndex index) { return !is_cut[index]; });
  return cut;
}

EdgeList SmallCut(const Digraph& graph) {
  EdgeList by_degree = WithoutNeedlessEdges(graph, BackwardEdges(graph, GreedyOrder(graph)));
  if (by_degree.size() == 1) return by_degree;
  if (graph.node_count() <= kExactCutNodes) return BackwardEdges(graph, ExactOrder(graph));
  // With the budget to peel only a few cycles, the second heuristic would mostly repeat the first.
  if (2 * (graph.node_count() + graph.edge_count()) > RefinementBudget(graph) / 8) return by_degree;
  EdgeList by_cycle = WithoutNeedlessEdges(graph, PeelCycles(graph));
  return by_cycle.size() <= by_degree.size() ? by_cycle : by_degree;
}

}  // namespace

std::vector<EdgeIndex> EdgesToCut(const Digraph& graph, const Components& components, std::size_t component) {
  if (!components.cyclic(component)) return {};
  const ComponentGraph part(graph, components, component);
  EdgeList cut = SmallCut(part.graph);
  for (EdgeIndex& index : cut) index = part.original_edges[index];
  return cut;
}

}  // namespace lazyplug::graph
