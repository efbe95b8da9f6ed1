#include "runtime/lifecycle/stop_order.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/components.hpp"
#include "manifest/names.hpp"

namespace lazyplug::runtime {

std::vector<Plugin*> StopOrder(const std::vector<Plugin*>& load_order, const catalog::Resolver& resolver) {
  // The loaded plugins. Then a node for each name, which its generations and devices share, and for each list
  // of providers, which saves an edge for every pair.
  auto nodes = static_cast<graph::Node>(load_order.size());
  std::unordered_map<std::string_view, graph::Node> names;
  std::unordered_map<const void*, graph::Node> lists;
  std::vector<graph::Edge> edges;
  for (graph::Node node = 0; node < load_order.size(); ++node) {
    const auto [name, fresh] = names.try_emplace(load_order[node]->name(), nodes);
    if (fresh) ++nodes;
    edges.push_back({name->second, node});
  }
  auto link = [&](graph::Node from, const catalog::Entry* to) {
    if (to != nullptr && names.contains(to->name())) edges.push_back({from, names.at(to->name())});
  };
  for (graph::Node node = 0; node < load_order.size(); ++node) {
    const catalog::Entry& entry = load_order[node]->entry();
    for (const Manifest::Dependency& dependency : entry.manifest.dependencies) {
      if (!manifest::NamesInterface(dependency.name)) {
        link(node, resolver.Resolve(entry, dependency).target);
        continue;
      }
      const std::vector<const catalog::Entry*>& providers = resolver.Fitting(dependency);
      const auto [list, fresh] = lists.try_emplace(&providers, nodes);
      if (fresh) {
        ++nodes;
        for (const catalog::Entry* provider : providers) link(list->second, provider);
      }
      edges.push_back({node, list->second});
    }
  }
  const graph::Components components(graph::Digraph(nodes, std::move(edges)));
  std::vector<Plugin*> order;
  for (size_t component = 0; component < components.size(); ++component) {
    for (const graph::Node node : components.nodes(component)) {
      if (node < load_order.size()) order.push_back(load_order[node]);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace lazyplug::runtime
