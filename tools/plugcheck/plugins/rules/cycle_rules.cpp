#include <algorithm>

#include "base/text.hpp"
#include "graph/cut.hpp"
#include "graph/cycle.hpp"
#include "graph/reach.hpp"
#include "plugcheck/plugins/rules/rules.hpp"
#include "plugcheck/report/json.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::base::Cat;
using lazyplug::graph::EdgeIndex;
using EdgeIndices = std::vector<EdgeIndex>;

const Rule kCycleRule("cycle", Severity::kError, R"(
Plugins load each other eagerly, so none of them can load.
A plugin loads only after all that it requires. Move the edges that the finding lists from `[requires]` to
`[uses]`.

a.toml: requires.b = "*"
b.toml: requires.a = "*"
$ plugcheck .)");

const Rule kUsesCycleRule("uses-cycle", Severity::kNote, R"(
Plugins use each other, which is legal.
A plugin in `[uses]` loads at its first call, so nothing waits in a circle. No change is needed.

a.toml: uses.b = "*"
b.toml: requires.a = "*"
$ plugcheck .)");

constexpr std::size_t kMaxAdvisedEdges = 20;

// The nodes of a component, without any relays.
std::span<const lazyplug::graph::Node> PluginsOf(const PluginSet& set, const PluginGraph& graph,
                                                 std::size_t component) {
  const auto nodes = graph.components.nodes(component);
  return {nodes.begin(), std::ranges::lower_bound(nodes, set.plugins().size())};
}

bool IsCheckedTangle(const PluginSet& set, const PluginGraph& graph, std::size_t component) {
  return graph.components.cyclic(component) &&
         std::ranges::any_of(PluginsOf(set, graph, component),
                             [&](auto node) { return set.IsChecked(*set.plugins()[node]); });
}

// The finding must stand in a checked file: on the cycle if it can, or else elsewhere in the tangle.
const PluginEdge& CheckedEdge(const PluginSet& set, const PluginGraph& graph, std::size_t component,
                              const EdgeIndices& cycle) {
  const auto is_checked = [&](EdgeIndex index) {
    return graph.edges[index].kind != PluginEdge::Kind::kRelays && set.IsChecked(*graph.edges[index].from);
  };
  if (const auto found = std::ranges::find_if(cycle, is_checked); found != cycle.end())
    return graph.edges[*found];
  const lazyplug::graph::ComponentGraph part(graph.graph, graph.components, component);
  return graph.edges[*std::ranges::find_if(part.original_edges, is_checked)];
}

Finding CycleFinding(Rule rule, std::string_view what, const PluginSet& set, const PluginGraph& graph,
                     std::size_t component, const EdgeIndices& cycle) {
  Finding finding{.rule = rule};
  for (auto index = cycle.begin(); index != cycle.end(); ++index) {
    PluginEdge edge = graph.edges[*index];
    if (graph.graph.edge(*index).to >= set.plugins().size())
      edge.to = graph.edges[*++index].to;  // past a relay
    finding.cycle.push_back(edge.from->name());
    finding.steps.push_back({set.Locate(*edge.from, edge.position), edge.Describe()});
  }
  const PluginEdge& checked = CheckedEdge(set, graph, component, cycle);
  finding.location = set.Locate(*checked.from, checked.position);
  finding.cycle.push_back(finding.cycle.front());
  finding.message = Cat(what, ": ", lazyplug::base::JoinChain(finding.cycle));
  finding.cycle.pop_back();
  if (const std::size_t size = PluginsOf(set, graph, component).size(); size > finding.cycle.size()) {
    finding.message += Cat(", in a tangle of ", size, " plugins");
  }
  return finding;
}

std::string Advice(const PluginSet& set, const PluginGraph& graph, const EdgeIndices& cut) {
  const auto has = [&](PluginEdge::Kind kind) {
    return std::ranges::any_of(cut, [&](EdgeIndex index) { return graph.edges[index].kind == kind; });
  };
  const std::string which = cut.size() == 1 ? "this edge" : Cat("these ", cut.size(), " edges");
  std::string advice =
      has(PluginEdge::Kind::kLinks)
          ? Cat("to break every cycle here, declare ", which, " in [uses], and link no plugin's library:")
      : has(PluginEdge::Kind::kImports)
          ? Cat("to break every cycle here, declare ", which, " in [uses], and import only inside functions:")
          : Cat("to break every cycle here, move ", which, " from [requires] to [uses]:");
  for (std::size_t i = 0; i < std::min(cut.size(), kMaxAdvisedEdges); ++i) {
    const PluginEdge& edge = graph.edges[cut[i]];
    advice += Cat("\n", set.Locate(*edge.from, edge.position).ToString(), ": ", edge.Describe());
  }
  if (cut.size() > kMaxAdvisedEdges)
    advice += Cat("\n... ", cut.size() - kMaxAdvisedEdges, " more; --format json has them all");
  return advice;
}

// The set and the graph outlive the report.
void ReportTangle(const PluginSet& set, const PluginGraph& eager, std::size_t component, Reporter& reporter) {
  const EdgeIndices cycle = ShortestCycle(eager.graph, eager.components, component);
  const bool links =
      std::ranges::any_of(cycle, [&](EdgeIndex index) { return eager.edges[index].dependency == nullptr; });
  const char* what = cycle.size() == 1 ? "a plugin requires itself"
                     : links           ? "plugins load each other"
                                       : "plugins require each other";
  Finding finding = CycleFinding(kCycleRule, what, set, eager, component, cycle);
  EdgeIndices cut = EdgesToCut(eager.graph, eager.components, component);
  const bool alone = eager.components.nodes(component).size() == 1;
  finding.help = alone ? "remove this line" : Advice(set, eager, cut);
  finding.json_fields = [&set, &eager, component, cut = std::move(cut)](Json& json) {
    json["tangle"] =
        ArrayOf(eager.components.nodes(component), [&](auto node) { return set.plugins()[node]->name(); });
    json["cut"] = ArrayOf(cut, [&](EdgeIndex index) {
      const PluginEdge& edge = eager.edges[index];
      const Location place = set.Locate(*edge.from, edge.position);
      return Json{
          {"from", edge.from->name()}, {"to", edge.to->name()}, {"file", place.file}, {"line", place.line}};
    });
  };
  reporter.Add(std::move(finding));
}

// A short cycle of the component with a `uses` edge on it, from its smallest node; none if there is none.
EdgeIndices LazyCycle(const PluginGraph& all, std::size_t component) {
  const auto is_lazy = [&](EdgeIndex index) {
    const PluginEdge::Kind kind = all.edges[index].kind;
    return kind == PluginEdge::Kind::kUses || kind == PluginEdge::Kind::kImportsLater;
  };
  EdgeIndices cycle = ShortestCycle(all.graph, all.components, component);
  if (std::ranges::any_of(cycle, is_lazy)) return cycle;

  const lazyplug::graph::ComponentGraph part(all.graph, all.components, component);
  const auto lazy = std::ranges::find_if(part.original_edges, is_lazy);
  if (lazy == part.original_edges.end()) return {};
  const EdgeIndex closing = lazy - part.original_edges.begin();
  const auto [from, to] = part.graph.edge(closing);
  cycle = lazyplug::graph::Reach(part.graph, {&to, 1}).PathTo(from);
  cycle.push_back(closing);
  std::ranges::rotate(cycle, std::ranges::min_element(
                                 cycle, {}, [&](EdgeIndex index) { return part.graph.edge(index).from; }));
  for (EdgeIndex& index : cycle) index = part.original_edges[index];
  return cycle;
}

}  // namespace

void CheckCycles(const PluginSet& set, const PluginGraph& eager, std::vector<PluginEdge> lazy,
                 Reporter& reporter) {
  for (std::size_t component = 0; component < eager.components.size(); ++component) {
    if (IsCheckedTangle(set, eager, component)) ReportTangle(set, eager, component, reporter);
  }

  if (lazy.empty()) return;
  lazy.insert(lazy.end(), eager.edges.begin(), eager.edges.end());
  const PluginGraph all(set, std::move(lazy));
  for (std::size_t component = 0; component < all.components.size(); ++component) {
    if (!IsCheckedTangle(set, all, component)) continue;
    if (const EdgeIndices cycle = LazyCycle(all, component); !cycle.empty()) {
      reporter.Add(
          CycleFinding(kUsesCycleRule, "a cycle through [uses], which is legal", set, all, component, cycle));
    }
  }
}

}  // namespace plugcheck
