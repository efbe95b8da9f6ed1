#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Algorithms on graphs of integers. None recurses, and each answer depends only on the input.
namespace lazyplug::graph {

using Node = std::uint32_t;
using EdgeIndex = std::uint32_t;  // an edge's position in the list that its graph was built from

// No node, no edge or no component.
inline constexpr std::uint32_t kNone = UINT32_MAX;

struct Edge {
  Node from;
  Node to;
};

// The numbers 0 to n - 1 sorted into groups, in two flat arrays. Each group is in ascending order.
class Groups {
 public:
  Groups() = default;
  // Number i goes to group `group_of[i]`, which is below `group_count`.
  Groups(std::size_t group_count, std::span<const std::uint32_t> group_of);

  std::size_t size() const { return starts_.size() - 1; }
  std::span<const std::uint32_t> operator[](std::size_t group) const {
    return {members_.data() + starts_[group], members_.data() + starts_[group + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_ = {0};
  std::vector<std::uint32_t> members_;
};

// An immutable directed graph. Loops and parallel edges are allowed.
class Digraph {
 public:
  Digraph() = default;
  // Both ends of every edge are below `node_count`.
  Digraph(std::size_t node_count, std::vector<Edge> edges);

  std::size_t node_count() const { return out_.size(); }
  std::size_t edge_count() const { return edges_.size(); }
  const Edge& edge(EdgeIndex index) const { return edges_[index]; }
  std::span<const Edge> edges() const { return edges_; }

  // In input order.
  std::span<const EdgeIndex> out_edges(Node node) const { return out_[node]; }
  std::span<const EdgeIndex> in_edges(Node node) const { return in_[node]; }

 private:
  std::vector<Edge> edges_;
  Groups out_;
  Groups in_;
};

}  // namespace lazyplug::graph
