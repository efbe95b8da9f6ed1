#include "plugcheck/native/speedup/plan.hpp"

#include <algorithm>

#include "graph/components.hpp"
#include "graph/reach.hpp"

namespace plugcheck::native {
namespace {

using lazyplug::graph::Digraph;
using lazyplug::graph::Node;
using lazyplug::graph::Reach;

Digraph GraphOf(std::size_t module_count, const std::vector<Tie>& ties) {
  std::vector<lazyplug::graph::Edge> edges;
  edges.reserve(ties.size());
  for (const Tie& tie : ties) edges.push_back({static_cast<Node>(tie.from), static_cast<Node>(tie.to)});
  return {module_count, std::move(edges)};
}

}  // namespace

Plan::Plan(const StartUp& start_up, std::vector<Tie> ties)
    : causes(start_up.modules().size(), Tie{0, 0, ""}) {
  const std::size_t count = causes.size();
  std::vector<Tie> orders = ties;
  std::erase_if(orders, [](const Tie& tie) { return tie.kind != Tie::Kind::kBefore || tie.from == 0; });
  // Libraries load one at a time, so two cannot each come first.
  const lazyplug::graph::Components circles(GraphOf(count, orders));
  std::vector<std::vector<std::size_t>> before(count);
  for (const Tie& tie : orders) {
    before[tie.from].push_back(tie.to);
    if (circles.component_of(tie.from) == circles.component_of(tie.to))
      ties.push_back({0, tie.to, tie.reason + ", and the need is mutual"});
  }

  std::ranges::stable_partition(ties, [](const Tie& tie) { return tie.kind == Tie::Kind::kNeeded; });
  const Digraph graph = GraphOf(count, ties);
  const Node program = 0;
  const Reach eager(graph, {&program, 1});
  for (const Node module : eager.nodes().subspan(1)) causes[module] = ties[eager.edge_to(module)];

  deferred = NeedsFirst(start_up.ConstructorOrder(), before);
  std::erase_if(deferred, [&](std::size_t module) { return IsEager(module); });
  for (const Node module : deferred) {
    const Reach reach(graph, {&module, 1});
    std::vector<std::size_t>& group = groups.emplace_back();
    for (std::size_t place = 0; place < deferred.size(); ++place) {
      if (reach.contains(deferred[place])) group.push_back(place);
    }
  }
}

}  // namespace plugcheck::native
