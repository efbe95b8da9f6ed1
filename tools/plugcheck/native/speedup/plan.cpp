#include "plugcheck/native/speedup/plan.hpp"

#include <algorithm>

#include "graph/components.hpp"
#include "graph/reach.hpp"

namespace plugcheck::native {
namespace {

using lazyplug::graph::Components;
using lazyplug::graph::Digraph;
using lazyplug::graph::Node;
using lazyplug::graph::Reach;

Digraph GraphOf(std::size_t module_count, const std::vector<Tie>& ties) {
  std::vector<lazyplug::graph::Edge> edges;
  edges.reserve(ties.size());
  for (const Tie& tie : ties) edges.push_back({static_cast<Node>(tie.from), static_cast<Node>(tie.to)});
  return {module_count, std::move(edges)};
}

std::vector<Tie> OfKind(std::vector<Tie> ties, Tie::Kind kind) {
  std::erase_if(ties, [&](const Tie& tie) { return tie.kind != kind || tie.from == 0; });
  return ties;
}

// Libraries load one at a time: as their constructors would run, but each after those whose data it uses.
// Where that cannot be done, this adds ties that keep them eager.
std::vector<std::size_t> LoadOrder(const StartUp& start_up, std::vector<Tie>& ties) {
  const std::size_t count = start_up.modules().size();
  const std::vector<Tie> needs = OfKind(ties, Tie::Kind::kBefore);
  const Components circles(GraphOf(count, needs));
  std::vector<std::vector<std::size_t>> before(count);
  for (const Tie& tie : needs) {
    before[tie.from].push_back(tie.to);
    if (circles.component_of(tie.from) == circles.component_of(tie.to))
      ties.push_back({0, tie.to, tie.reason + ", and the need is mutual"});
  }
  const std::vector<std::size_t> original = start_up.ConstructorOrder();
  std::vector<std::size_t> order = NeedsFirst(original, before);

  const Components sharers(GraphOf(count, OfKind(ties, Tie::Kind::kStarting)));
  std::vector<std::size_t> places(count);
  for (std::size_t place = 0; place < count; ++place) places[order[place]] = place;
  std::vector<std::size_t> latest(sharers.size());
  for (const std::size_t module : original) {
    std::size_t& place = latest[sharers.component_of(module)];
    if (places[module] < place) {
      ties.push_back({0, module,
                      "its constructor shares state with that of " + start_up.modules()[order[place]].name() +
                          ", and would run before it"});
    }
    place = std::max(place, places[module]);
  }
  return order;
}

}  // namespace

Plan::Plan(const StartUp& start_up, std::vector<Tie> ties)
    : causes(start_up.modules().size(), Tie{0, 0, ""}) {
  deferred = LoadOrder(start_up, ties);
  std::ranges::stable_partition(ties, [](const Tie& tie) { return tie.kind == Tie::Kind::kNeeded; });
  const Digraph graph = GraphOf(causes.size(), ties);
  const Node program = 0;
  const Reach eager(graph, {&program, 1});
  for (const Node module : eager.nodes().subspan(1)) causes[module] = ties[eager.edge_to(module)];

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
