#include "plugcheck/plugins/plugin_graph.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "base/text.hpp"
#include "manifest/names.hpp"

namespace plugcheck {
namespace {

// The uses of one interface in one range. An edge from each user to each provider would be quadratic, so
// later users get one edge, to something that has them all. Who reaches whom stays the same.
class InterfaceUses {
 public:
  void Add(const PluginSet& set, PluginEdge use, Resolved& resolved) {
    if (++users_ > kMaxUsersWithOwnEdges) {
      if (relay_ == nullptr) {
        relay_ = &resolved.relays.emplace_back();
        const auto providers =
            FanOut(set, {relay_, nullptr, PluginEdge::Kind::kRelays, {}, use.dependency}, resolved);
        providers_.insert(providers.begin(), providers.end());
      }
      // Through the stand-in, a provider would use itself. So the first such user takes its place.
      if (providers_.contains(relay_) || !providers_.contains(use.from)) {
        use.to = relay_;
        return resolved.lazy.push_back(use);
      }
      relay_ = use.from;
    }
    FanOut(set, use, resolved);
  }

 private:
  static constexpr std::size_t kMaxUsersWithOwnEdges = 32;

  static std::vector<const Plugin*> FanOut(const PluginSet& set, PluginEdge edge, Resolved& resolved) {
    std::vector<const Plugin*> providers = set.resolver().Providers(*edge.from, *edge.dependency);
    for (const Plugin* provider : providers) resolved.lazy.emplace_back(edge).to = provider;
    return providers;
  }

  std::size_t users_ = 0;
  const Plugin* relay_ = nullptr;
  absl::flat_hash_set<const Plugin*> providers_;
};

}  // namespace

std::string PluginEdge::Describe() const {
  using lazyplug::base::Cat;
  if (kind == Kind::kLinks) return Cat(from->name(), " links the library of ", to->name());
  if (kind == Kind::kImports || kind == Kind::kImportsLater)
    return Cat(from->name(), " imports the module of ", to->name());
  const std::string edge =
      Cat(from->name(), kind == Kind::kRequires ? " requires " : " uses ", dependency->name);
  return dependency->name == to->name() ? edge : Cat(edge, ", which ", to->name(), " provides");
}

Resolved::Resolved(const PluginSet& set) {
  absl::flat_hash_map<std::pair<std::string, std::string>, InterfaceUses> interfaces;
  for (const Plugin* plugin : set.plugins()) {
    for (const auto& dependency : plugin->manifest.dependencies) {
      const auto [target, why_not] = set.resolver().Resolve(*plugin, dependency);
      if (target == nullptr) {
        misses.push_back({plugin, &dependency, why_not});
      } else if (dependency.eager) {
        eager.push_back({plugin, target, PluginEdge::Kind::kRequires, dependency.position, &dependency});
      } else if (!lazyplug::manifest::NamesInterface(dependency.name)) {
        lazy.push_back({plugin, target, PluginEdge::Kind::kUses, dependency.position, &dependency});
      } else {
        interfaces[{dependency.name, dependency.range}].Add(
            set, {plugin, target, PluginEdge::Kind::kUses, dependency.position, &dependency}, *this);
      }
    }
  }
}

PluginGraph::PluginGraph(const PluginSet& set, std::vector<PluginEdge> plugin_edges)
    : edges(std::move(plugin_edges)) {
  absl::flat_hash_map<const Plugin*, lazyplug::graph::Node> nodes(set.plugins().size());
  const auto number = [&](const Plugin* plugin) { return nodes.emplace(plugin, nodes.size()).first->second; };
  for (const Plugin* plugin : set.plugins()) number(plugin);
  std::vector<lazyplug::graph::Edge> ends;
  ends.reserve(edges.size());
  for (const PluginEdge& edge : edges) ends.push_back({number(edge.from), number(edge.to)});
  graph = lazyplug::graph::Digraph(nodes.size(), std::move(ends));
  components = lazyplug::graph::Components(graph);
}

}  // namespace plugcheck
