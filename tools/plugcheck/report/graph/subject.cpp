#include "plugcheck/report/graph/subject.hpp"

#include <algorithm>

#include "graph/reach.hpp"
#include "plugcheck/report/graph/selection.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

// Past this length a chain leaves out what another site's has shown, or the output could be quadratic.
constexpr std::size_t kMaxRepeatedSteps = 32;

}  // namespace

std::vector<Site> Subject::FindSites(const std::vector<std::string>& paths, const Config& config,
                                     const std::string& entry, const std::vector<std::string>& targets) {
  DependencyGraph graph = ReadGraph(paths, config);
  DropLazyEdges(graph);
  Sort(graph);
  const auto entries = MatchNodes(graph, {entry}, "--entry");
  std::vector<bool> is_target(graph.nodes.size());
  for (const auto node : MatchNodes(graph, targets, "--target")) is_target[node] = true;
  // What a target loads in turn is its own business, unless it is the entry too.
  std::erase_if(graph.edges, [&](const auto& edge) {
    return is_target[edge.from] && !std::ranges::binary_search(entries, edge.from);
  });

  const lazyplug::graph::Reach reach(ToDigraph(graph), entries);
  std::vector<Site> sites;
  std::vector<bool> shown(graph.nodes.size());
  for (lazyplug::graph::EdgeIndex last = 0; last < graph.edges.size(); ++last) {
    if (!is_target[graph.edges[last].to] || !reach.contains(graph.edges[last].from)) continue;
    Site site{graph.edges[last].location, {}};
    std::vector path = {last};
    auto first = graph.edges[last].from;
    for (; !std::ranges::binary_search(entries, first); first = graph.edges[path.back()].from) {
      if (shown[first] && path.size() >= kMaxRepeatedSteps) {
        site.chain = {entry, "..."};
        break;
      }
      shown[first] = true;
      path.push_back(reach.edge_to(first));
    }
    std::ranges::reverse(path);
    site.chain.push_back(graph.nodes[first].name);
    for (const auto index : path) {
      const auto& edge = graph.edges[index];
      const std::string& name = graph.nodes[edge.to].name;
      site.steps.push_back({edge.location, site.chain.back() + " " + graph.eager_verb + " " + name});
      if (!edge.lists.empty()) {
        const auto& names = edge.lists.front().names;
        site.steps.back().message += names.empty() ? " (" + edge.detail + ")" : " for " + Enumerate(names, 5);
      }
      site.chain.push_back(name);
    }
    sites.push_back(std::move(site));
  }
  return sites;
}

}  // namespace plugcheck
