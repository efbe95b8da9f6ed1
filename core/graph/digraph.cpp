#include "graph/digraph.hpp"

#include <numeric>
#include <utility>

namespace lazyplug::graph {

Groups::Groups(std::size_t group_count, std::span<const std::uint32_t> group_of)
    : starts_(group_count + 1), members_(group_of.size()) {
  for (const std::uint32_t group : group_of) ++starts_[group];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  // Filling from the back turns each group's end into its start.
  for (auto i = static_cast<std::uint32_t>(group_of.size()); i-- > 0;) members_[--starts_[group_of[i]]] = i;
}

Digraph::Digraph(std::size_t node_count, std::vector<Edge> edges) : edges_(std::move(edges)) {
  std::vector<Node> ends(edges_.size());
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i] = edges_[i].from;
  out_ = Groups(node_count, ends);
  for (std::size_t i = 0; i < ends.size(); ++i) ends[i] = edges_[i].to;
  in_ = Groups(node_count, ends);
}

}  // namespace lazyplug::graph
