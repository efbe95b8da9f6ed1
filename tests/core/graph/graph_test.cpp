// The graph algorithms against brute force, on seeded random graphs.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "graph/components.hpp"
#include "graph/cut.hpp"
#include "graph/cycle.hpp"
#include "graph/reach.hpp"

#include "core/support/sanitizers.hpp"

namespace lazyplug::graph {
namespace {

constexpr int kFar = 1000;

Digraph RandomGraph(unsigned seed, unsigned max_nodes) {
  std::mt19937 random(seed);
  const Node count = 1 + random() % max_nodes;
  std::vector<Edge> edges(random() % (3 * count));
  for (Edge& edge : edges) edge = {static_cast<Node>(random() % count), static_cast<Node>(random() % count)};
  if (seed % 4 != 0) std::erase_if(edges, [](const Edge& edge) { return edge.from == edge.to; });
  return {count, edges};
}

// Floyd and Warshall: the length of the shortest walk of at least one edge.
std::vector<std::vector<int>> Distances(const Digraph& graph) {
  std::vector distance(graph.node_count(), std::vector(graph.node_count(), kFar));
  for (const Edge& edge : graph.edges()) distance[edge.from][edge.to] = 1;
  for (Node via = 0; via < graph.node_count(); ++via) {
    for (auto& row : distance) {
      for (Node to = 0; to < row.size(); ++to) row[to] = std::min(row[to], row[via] + distance[via][to]);
    }
  }
  return distance;
}

// Kahn's algorithm, which shares nothing with the code under test.
bool AcyclicWithout(const Digraph& graph, const std::vector<EdgeIndex>& cut) {
  std::vector<bool> gone(graph.edge_count());
  for (const EdgeIndex index : cut) gone[index] = true;
  std::vector<int> waiting(graph.node_count());
  for (EdgeIndex index = 0; index < graph.edge_count(); ++index)
    waiting[graph.edge(index).to] += !gone[index];
  std::vector<Node> done;
  for (Node node = 0; node < graph.node_count(); ++node) {
    if (waiting[node] == 0) done.push_back(node);
  }
  for (std::size_t next = 0; next < done.size(); ++next) {
    for (const EdgeIndex index : graph.out_edges(done[next])) {
      if (!gone[index] && --waiting[graph.edge(index).to] == 0) done.push_back(graph.edge(index).to);
    }
  }
  return done.size() == graph.node_count();
}

std::vector<EdgeIndex> CutEverything(const Digraph& graph) {
  const Components components(graph);
  std::vector<EdgeIndex> cut;
  for (std::size_t component = 0; component < components.size(); ++component) {
    for (const EdgeIndex index : EdgesToCut(graph, components, component)) cut.push_back(index);
  }
  return cut;
}

void ExpectCycleFromSmallestNode(const Digraph& graph, const std::vector<EdgeIndex>& cycle) {
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    ASSERT_EQ(graph.edge(cycle[i]).to, graph.edge(cycle[(i + 1) % cycle.size()]).from);
    ASSERT_GE(graph.edge(cycle[i]).from, graph.edge(cycle[0]).from);
  }
}

TEST(Components, AreTheMutuallyReachableSetsInDependencyOrder) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    const Digraph graph = RandomGraph(seed, 16);
    const Components components(graph);
    const auto distance = Distances(graph);
    for (Node a = 0; a < graph.node_count(); ++a) {
      const auto own = components.component_of(a);
      ASSERT_TRUE(std::ranges::binary_search(components.nodes(own), a));
      ASSERT_EQ(components.cyclic(own), distance[a][a] < kFar);
      for (Node b = 0; b < a; ++b) {
        ASSERT_EQ(own == components.component_of(b), distance[a][b] < kFar && distance[b][a] < kFar);
      }
    }
    for (const Edge& edge : graph.edges()) {
      ASSERT_GE(components.component_of(edge.from), components.component_of(edge.to));
    }
  }
}

TEST(Reach, FindsShortestPathsAndThePartBetween) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    const Digraph graph = RandomGraph(seed, 16);
    auto distance = Distances(graph);
    const std::vector<Node> from = {0};
    const std::vector<Node> to = {static_cast<Node>(graph.node_count() - 1),
                                  static_cast<Node>(graph.node_count() / 2)};
    const Reach reach(graph, from);
    std::vector<Node> between;
    for (Node node = 0; node < graph.node_count(); ++node) {
      distance[node][node] = 0;
      ASSERT_EQ(reach.contains(node), distance[0][node] < kFar);
      if (!reach.contains(node)) continue;
      Node at = 0;
      for (const EdgeIndex index : reach.PathTo(node))
        ASSERT_EQ(std::exchange(at, graph.edge(index).to), graph.edge(index).from);
      ASSERT_EQ(at, node);
      ASSERT_EQ(std::ssize(reach.PathTo(node)), distance[0][node]);
      if (std::min(distance[node][to[0]], distance[node][to[1]]) < kFar) between.push_back(node);
    }
    ASSERT_EQ(Between(graph, from, to), between);
  }
}

TEST(ShortestCycle, IsShortestAndTheSameInASubgraph) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    const Digraph graph = RandomGraph(seed, 24);
    const Components components(graph);
    const auto distance = Distances(graph);
    for (std::size_t component = 0; component < components.size(); ++component) {
      int shortest = kFar;
      for (const Node node : components.nodes(component)) shortest = std::min(shortest, distance[node][node]);
      const auto cycle = ShortestCycle(graph, components, component);
      ASSERT_EQ(std::ssize(cycle), shortest % kFar);
      ExpectCycleFromSmallestNode(graph, cycle);

      const ComponentGraph part(graph, components, component);
      auto alone = ShortestCycle(part.graph, Components(part.graph), 0);
      for (EdgeIndex& index : alone) index = part.original_edges[index];
      ASSERT_EQ(alone, cycle);
    }
  }
}

TEST(EdgesToCut, IsSmallestForSmallTangles) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    const Digraph graph = RandomGraph(seed, 6);
    const std::span edges = graph.edges();
    std::vector<Node> position(graph.node_count());
    std::iota(position.begin(), position.end(), 0);
    std::size_t smallest = edges.size();
    do {
      std::size_t backward = 0;
      for (const Edge& edge : edges) backward += position[edge.to] <= position[edge.from];
      smallest = std::min(smallest, backward);
    } while (std::next_permutation(position.begin(), position.end()));
    const auto cut = CutEverything(graph);
    ASSERT_TRUE(AcyclicWithout(graph, cut));
    ASSERT_EQ(cut.size(), smallest);
  }
}

TEST(EdgesToCut, BreaksLargerTanglesWithNoNeedlessEdge) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const Digraph graph = RandomGraph(seed, 80);
    const auto cut = CutEverything(graph);
    ASSERT_TRUE(AcyclicWithout(graph, cut));
    for (const EdgeIndex index : cut) {
      auto fewer = cut;
      std::erase(fewer, index);
      ASSERT_FALSE(AcyclicWithout(graph, fewer));
    }
  }
}

TEST(EdgesToCut, FindsTheOneStrayEdgeOfALayeredGraph) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<Edge> edges = {{199, 0}};
    for (Node node = 0; node < 199; ++node) {
      for (int i = 0; i < 3; ++i) edges.push_back({node, std::min<Node>(199, node + 1 + random() % 30)});
    }
    ASSERT_EQ(CutEverything({200, edges}).size(), 1U) << seed;
  }
}

TEST(LargeGraphs, NeedNoRecursionAndNoQuadraticSearch) {
  constexpr Node kCount = test::kSanitized ? 5'000 : 100'000;
  std::mt19937 random(1);
  std::vector<Edge> edges;
  for (Node node = 1; node < kCount; ++node) edges.push_back({node, node - 1});
  EXPECT_EQ(Components({kCount, edges}).size(), kCount);

  edges.push_back({0, kCount - 1});
  const Digraph ring(kCount, edges);
  EXPECT_EQ(ShortestCycle(ring, Components(ring), 0).size(), kCount);
  EXPECT_EQ(CutEverything(ring).size(), 1U);

  for (Node node = 0; node < kCount; ++node) edges.push_back({node, static_cast<Node>(random() % kCount)});
  const Digraph tangle(kCount, edges);
  const auto cycle = ShortestCycle(tangle, Components(tangle), 0);
  EXPECT_FALSE(cycle.empty());
  ExpectCycleFromSmallestNode(tangle, cycle);
  EXPECT_TRUE(AcyclicWithout(tangle, CutEverything(tangle)));
}

}  // namespace
}  // namespace lazyplug::graph
