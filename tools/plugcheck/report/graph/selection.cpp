#include "plugcheck/report/graph/selection.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "base/text.hpp"
#include "graph/reach.hpp"
#include "plugcheck/platform/text.hpp"
#include "plugcheck/support/dotted_names.hpp"
#include "plugcheck/support/failure.hpp"
#include "plugcheck/support/text.hpp"

namespace plugcheck {
namespace {

using lazyplug::graph::kNone;
using lazyplug::graph::Node;

bool NameMatches(const std::string& name, const std::string& pattern) {
  return IsWithin(name, pattern) || platform::MatchesGlob(name, pattern);
}

// Keeps `kept` as the nodes, in that order, with the edges between them.
void Renumber(DependencyGraph& graph, const std::vector<Node>& kept) {
  std::vector<Node> number(graph.nodes.size(), kNone);
  std::vector<DependencyGraph::Node> nodes;
  nodes.reserve(kept.size());
  for (const Node node : kept) {
    number[node] = nodes.size();
    nodes.push_back(std::move(graph.nodes[node]));
  }
  graph.nodes = std::move(nodes);
  for (auto& edge : graph.edges) {
    edge.from = number[edge.from];
    edge.to = number[edge.to];
  }
  std::erase_if(graph.edges, [](const auto& edge) { return edge.from == kNone || edge.to == kNone; });
}

std::vector<Node> AllNodes(const DependencyGraph& graph) {
  std::vector<Node> nodes(graph.nodes.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

std::string LeadingParts(const std::string& name, std::uint32_t count) {
  std::size_t end = 0;
  for (; count > 0 && end != std::string::npos; --count) end = name.find('.', end + 1);
  return name.substr(0, end);
}

// A name of which `word` is a misspelling, or else the shortest of which it is a part.
std::string SuggestNode(const DependencyGraph& graph, const std::string& word) {
  std::vector<std::string_view> names;
  names.reserve(graph.nodes.size());
  std::string_view whole;
  for (const auto& node : graph.nodes) {
    names.push_back(node.name);
    if (node.name.find(word) != std::string::npos && (whole.empty() || node.name.size() < whole.size()))
      whole = node.name;
  }
  return lazyplug::base::Suggest(
      word, names,
      whole.empty() ? "'plugcheck graph' shows the names" : "did you mean " + Quoted(whole) + "?");
}

}  // namespace

std::vector<Node> MatchNodes(const DependencyGraph& graph, const std::vector<std::string>& patterns,
                             const std::string& option) {
  std::vector<bool> matched(graph.nodes.size());
  for (const std::string& pattern : patterns) {
    bool any = false;
    for (Node node = 0; node < graph.nodes.size(); ++node) {
      if (NameMatches(graph.nodes[node].name, pattern)) any = matched[node] = true;
    }
    if (any) continue;
    throw Failure(option + ": there is no " + graph.noun + " " + Quoted(pattern) + "; " +
                  SuggestNode(graph, pattern));
  }
  std::vector<Node> nodes = AllNodes(graph);
  std::erase_if(nodes, [&](Node node) { return !matched[node]; });
  return nodes;
}

lazyplug::graph::Digraph ToDigraph(const DependencyGraph& graph) {
  std::vector<lazyplug::graph::Edge> edges;
  edges.reserve(graph.edges.size());
  for (const auto& edge : graph.edges) edges.push_back({edge.from, edge.to});
  return {graph.nodes.size(), std::move(edges)};
}

void DropLazyEdges(DependencyGraph& graph) {
  std::erase_if(graph.edges, [](const auto& edge) { return edge.kind == DependencyGraph::Kind::kLazy; });
}

void KeepBetween(DependencyGraph& graph, const std::vector<std::string>& from,
                 const std::vector<std::string>& to) {
  if (from.empty() && to.empty()) return;
  const auto sources = from.empty() ? AllNodes(graph) : MatchNodes(graph, from, "--from");
  const auto targets = to.empty() ? AllNodes(graph) : MatchNodes(graph, to, "--to");
  Renumber(graph, lazyplug::graph::Between(ToDigraph(graph), sources, targets));
}

void DropUnreachedExternals(DependencyGraph& graph) {
  std::vector<Node> kept = AllNodes(graph);
  std::erase_if(kept, [&](Node node) { return graph.nodes[node].external; });
  const lazyplug::graph::Reach reach(ToDigraph(graph), kept);
  Renumber(graph, {reach.nodes().begin(), reach.nodes().end()});
}

void Fold(DependencyGraph& graph, std::uint32_t depth) {
  std::unordered_map<std::string, Node> by_name;
  std::vector<DependencyGraph::Node> folded;
  std::vector<std::size_t> sizes;
  std::vector<Node> number;
  for (const auto& node : graph.nodes) {
    const auto [entry, is_new] = by_name.try_emplace(LeadingParts(node.name, depth), folded.size());
    if (is_new) {
      folded.push_back({.name = entry->first, .external = node.external});
      sizes.push_back(0);
    }
    if (node.name == entry->first) folded[entry->second] = node;
    ++sizes[entry->second];
    number.push_back(entry->second);
  }
  for (Node node = 0; node < folded.size(); ++node) {
    if (sizes[node] > 1) folded[node].detail = Count(sizes[node], graph.noun, graph.plural);
  }
  graph.nodes = std::move(folded);
  for (auto& edge : graph.edges) {
    edge.from = number[edge.from];
    edge.to = number[edge.to];
  }
  std::erase_if(graph.edges, [&](const auto& edge) { return edge.from == edge.to && sizes[edge.to] > 1; });
}

void Sort(DependencyGraph& graph) {
  std::vector<Node> order = AllNodes(graph);
  std::ranges::sort(order, [&](Node a, Node b) { return graph.nodes[a].name < graph.nodes[b].name; });
  Renumber(graph, order);
  std::ranges::sort(graph.edges, [](const auto& a, const auto& b) {
    return std::tie(a.from, a.to, a.kind, a.location, a.detail) <
           std::tie(b.from, b.to, b.kind, b.location, b.detail);
  });
}

}  // namespace plugcheck
