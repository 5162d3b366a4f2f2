#include "advgpu/split.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"

namespace advgpu {
namespace {

using WeightedEdges = std::map<Edge, float>;

Edge unordered(Edge edge) { return std::min(edge, Edge{edge.target, edge.source}); }

/// An undirected edge is listed once, from its lower end.
WeightedEdges weighted_edges_of(const Graph& graph) {
  WeightedEdges edges;
  std::size_t at = 0;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (const NodeId other : graph.neighbors(node)) {
      if (graph.directed() || node < other) edges[{node, other}] = graph.weights()[at];
      ++at;
    }
  }
  return edges;
}

Graph complete_graph(NodeId nodes, std::size_t missing = 0) {
  std::vector<Edge> edges;
  for (NodeId high = 0; high < nodes; ++high) {
    for (NodeId low = 0; low < high; ++low) edges.push_back({low, high});
  }
  edges.resize(edges.size() - missing);
  return {Names::numbered(nodes), edges};
}

auto refusal_saying(const char* cause) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(cause));
}

TEST(Split, FindsEveryNonEdgeAcrossTheSidesAndNoOther) {
  Names names;
  for (const char* name : {"right:1", "left:1", "right:2", "left:2", "right:3"})
    names.push_back(name);
  const std::vector<Edge> edges{{0, 1}, {2, 1}, {4, 3}};
  for (const bool directed : {false, true}) {
    const Split split = split_edges(Graph(names, edges, {}, {.directed = directed}));
    std::set found(split.train_non_edges.begin(), split.train_non_edges.end());
    found.insert(split.test.non_edges.begin(), split.test.non_edges.end());
    EXPECT_EQ(found, (directed ? std::set<Edge>{{4, 1}, {0, 3}, {2, 3}}
                               : std::set<Edge>{{1, 4}, {3, 0}, {3, 2}}));
  }
}

// So no held-out edge leaks through its reverse, and no non-edge is an edge of any part.
RC_GTEST_PROP(Split, PutsEachPairInOneListAndLosesNoEdge, (bool directed, std::uint64_t seed)) {
  const Graph graph = generate_rmat(
      {.nodes = 30, .edges = 150, .weighted = true, .directed = directed, .seed = seed});
  const Split split =
      split_edges(graph, {.test = 0.2, .valid = 0.1, .negative_ratio = 2, .seed = seed});

  std::map<Edge, int> list_of;
  const auto enter = [&](Edge edge, int list) {
    RC_ASSERT(list_of.emplace(unordered(edge), list).first->second == list);
  };
  WeightedEdges edges = weighted_edges_of(split.train);
  for (const auto& [edge, weight] : edges) enter(edge, 0);
  RC_ASSERT(split.train_non_edges.size() == edges.size());
  std::vector<Edge> non_edges = split.train_non_edges;
  int list = 0;
  for (const HeldOutEdges* part : {&split.test, &split.valid}) {
    ++list;
    for (std::size_t i = 0; i < part->edges.size(); ++i) {
      enter(part->edges[i], list);
      RC_ASSERT(edges.emplace(part->edges[i], part->weights.at(i)).second);
    }
    RC_ASSERT(part->non_edges.size() == 2 * part->edges.size());
    non_edges.insert(non_edges.end(), part->non_edges.begin(), part->non_edges.end());
  }
  RC_ASSERT(edges == weighted_edges_of(graph));
  for (const Edge edge : non_edges) {
    RC_ASSERT(edge.source != edge.target);
    enter(edge, ++list);
  }
}

TEST(Split, ARingOfAHundredThousandNodesKeepsEveryNodeAnEdge) {
  constexpr NodeId kNodes = 100'000;
  std::vector<Edge> ring(kNodes);
  for (NodeId node = 0; node < kNodes; ++node) ring[node] = {node, (node + 1) % kNodes};
  const Split split = split_edges({Names::numbered(kNodes), ring},
                                  {.test = 0.2, .valid = 0.05, .keep_degree = true});
  EXPECT_EQ(split.test.edges.size(), 20'000);
  EXPECT_EQ(split.valid.edges.size(), 5'000);
  EXPECT_EQ(split.train.edge_count(), 75'000);
  EXPECT_TRUE(split.test.weights.empty());
  const auto offsets = split.train.offsets();
  EXPECT_EQ(std::ranges::adjacent_find(offsets), offsets.end());
}

TEST(Split, FindsTheLastNonEdgesOfADenseGraph) {
  const Split split = split_edges(complete_graph(11, 5), {.train_negative_ratio = 0});
  std::set<Edge> found;
  for (const Edge edge : split.test.non_edges) found.insert(unordered(edge));
  EXPECT_EQ(found, (std::set<Edge>{{5, 10}, {6, 10}, {7, 10}, {8, 10}, {9, 10}}));
}

TEST(Split, DependsOnTheSeedAndNotOnTheThreads) {
  const Graph graph = generate_rmat({.nodes = 300, .edges = 9000, .skew = 0.5});
  const Split one = split_edges(graph, {.threads = 1});
  const Split five = split_edges(graph, {.threads = 5});
  EXPECT_EQ(one.test.edges, five.test.edges);
  EXPECT_EQ(one.train_non_edges, five.train_non_edges);
  EXPECT_NE(one.test.edges, split_edges(graph, {.seed = 2}).test.edges);
}

TEST(Split, SaysWhyAGraphCannotBeSplit) {
  EXPECT_THAT([] { split_edges(complete_graph(3)); }, refusal_saying("too few non-edges"));
  EXPECT_THAT([] { split_edges(complete_graph(5)); }, refusal_saying("too few non-edges"));
  const Graph star(Names::numbered(5), std::vector<Edge>{{0, 1}, {0, 2}, {0, 3}, {0, 4}});
  EXPECT_THAT([&] { split_edges(star, {.keep_degree = true}); }, refusal_saying("keeps one"));
  EXPECT_THAT([&] { split_edges(star, {.test = 0.5, .valid = 0.5}); }, refusal_saying("none to"));
  EXPECT_THROW(split_edges(star, {.test = 0}), OptionError);
  EXPECT_THROW(split_edges(star, {.negative_ratio = -1}), OptionError);
}

}  // namespace
}  // namespace advgpu
