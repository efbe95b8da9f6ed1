#pragma once

#include <deque>
#include <string>
#include <vector>

#include "graph/components.hpp"
#include "graph/digraph.hpp"
#include "plugcheck/plugins/plugin_set.hpp"

namespace plugcheck {

struct PluginEdge {
  enum class Kind { kRequires, kUses, kLinks, kImports, kImportsLater, kRelays };

  const Plugin* from;
  const Plugin* to;
  Kind kind;
  lazyplug::Position position;                                 // in the manifest of `from`
  const lazyplug::Manifest::Dependency* dependency = nullptr;  // null for a link or an import

  // "a requires b", "a uses example.codec/1, which b provides", "a links b".
  std::string Describe() const;
};

// What the resolver makes of every dependency. Each list goes by plugin, then by line, as the registry's
// edges do, so both print the same cycle.
struct Resolved {
  struct Miss {
    const Plugin* from;
    const lazyplug::Manifest::Dependency* dependency;
    lazyplug::ErrorCode why_not;
  };

  explicit Resolved(const PluginSet& set);

  std::vector<PluginEdge> eager;
  std::vector<PluginEdge> lazy;  // a plugin that uses an interface reaches each provider
  std::vector<Miss> misses;
  // Stand-ins for interfaces that many plugins use, each with a kRelays edge to every provider.
  std::deque<Plugin> relays;
};

// Node i is plugin i of the set, and edge i is `edges[i]`. Any relays are numbered after the plugins.
struct PluginGraph {
  PluginGraph(const PluginSet& set, std::vector<PluginEdge> plugin_edges);

  std::vector<PluginEdge> edges;
  lazyplug::graph::Digraph graph;
  lazyplug::graph::Components components;
};

}  // namespace plugcheck
