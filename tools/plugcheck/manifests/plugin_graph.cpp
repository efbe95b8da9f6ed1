#include "plugcheck/manifests/plugin_graph.hpp"

#include <absl/container/flat_hash_map.h>

#include "base/text.hpp"
#include "manifest/names.hpp"

namespace plugcheck {

std::string PluginEdge::Describe() const {
  using lazyplug::base::Cat;
  if (kind == Kind::kLinks) return Cat(from->name(), " links the library of ", to->name());
  const std::string edge =
      Cat(from->name(), kind == Kind::kRequires ? " requires " : " uses ", dependency->name);
  return dependency->name == to->name() ? edge : Cat(edge, ", which ", to->name(), " provides");
}

std::vector<PluginEdge> RequiresEdges(const PluginSet& set) {
  const lazyplug::catalog::EagerGraph eager(set.resolver(), set.plugins());
  std::vector<PluginEdge> edges;
  edges.reserve(eager.dependencies.size());
  for (const auto* dependency : eager.dependencies) {
    const auto [from, to] = eager.graph.edge(edges.size());
    edges.push_back({eager.entries[from], eager.entries[to], PluginEdge::Kind::kRequires,
                     dependency->position, dependency});
  }
  return edges;
}

std::vector<PluginEdge> UsesEdges(const PluginSet& set) {
  std::vector<PluginEdge> edges;
  for (const Plugin* plugin : set.plugins()) {
    for (const auto& dependency : plugin->manifest.dependencies) {
      if (dependency.eager) continue;
      const auto add = [&](const Plugin* target) {
        edges.push_back({plugin, target, PluginEdge::Kind::kUses, dependency.position, &dependency});
      };
      if (lazyplug::manifest::NamesInterface(dependency.name)) {
        for (const Plugin* provider : set.resolver().Providers(*plugin, dependency)) add(provider);
      } else if (const Plugin* target = set.resolver().Resolve(*plugin, dependency).target) {
        add(target);
      }
    }
  }
  return edges;
}

PluginGraph::PluginGraph(const PluginSet& set, std::vector<PluginEdge> plugin_edges)
    : edges(std::move(plugin_edges)) {
  absl::flat_hash_map<const Plugin*, lazyplug::graph::Node> nodes(set.plugins().size());
  for (const Plugin* plugin : set.plugins()) nodes.emplace(plugin, nodes.size());
  std::vector<lazyplug::graph::Edge> ends;
  ends.reserve(edges.size());
  for (const PluginEdge& edge : edges) ends.push_back({nodes.at(edge.from), nodes.at(edge.to)});
  graph = lazyplug::graph::Digraph(nodes.size(), std::move(ends));
  components = lazyplug::graph::Components(graph);
}

}  // namespace plugcheck
