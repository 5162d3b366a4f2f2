#include "advgpu/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "advgpu/errors.hpp"
#include "advgpu/sides.hpp"
#include "host/src/checks.hpp"
#include "host/src/graph/distinct_pairs.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/shuffle.hpp"
#include "host/src/system/host_memory.hpp"

namespace advgpu {
namespace {

/// The edge's place in the graph's arrays.
std::optional<std::uint64_t> locate_edge(const Graph& graph, NodeId source, NodeId target) {
  const auto row = graph.neighbors(source);
  const auto at = std::ranges::lower_bound(row, target);
  if (at == row.end() || *at != target) return std::nullopt;
  return graph.offsets()[source] + (at - row.begin());
}

/// Two nodes that one edge joins, or in a directed graph perhaps two opposite edges.
struct JoinedPair {
  Edge edge;
  float weight = 0;
  float reverse_weight = 0;  ///< Zero if there is no second edge.
};

/// The nodes that a non-edge may start and end at. Both are empty if the graph has no sides.
struct NonEdgeEnds {
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;
};

/// Non-edges start on the left, unless the graph is directed and its edges all start on the right.
NonEdgeEnds find_non_edge_ends(const Graph& graph, std::span<const Side> sides) {
  NonEdgeEnds ends;
  for (NodeId node = 0; node < sides.size(); ++node) {
    (sides[node] == Side::left ? ends.sources : ends.targets).push_back(node);
  }
  if (std::ranges::all_of(ends.sources,
                          [&](NodeId node) { return graph.neighbors(node).empty(); })) {
    std::swap(ends.sources, ends.targets);
  }
  return ends;
}

/// An undirected edge between two sides starts on the left.
std::vector<JoinedPair> list_joined_pairs(const Graph& graph, std::span<const Side> sides) {
  const auto weight_at = [&](std::uint64_t at) {
    return graph.weighted() ? graph.weights()[at] : 1.0F;
  };
  std::vector<JoinedPair> pairs;
  require_host_memory(graph.edge_count() * (sizeof(JoinedPair) + sizeof(Edge)),
                      "splitting the graph");
  reserve_huge(pairs, graph.edge_count());
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (std::uint64_t at = graph.offsets()[node]; at < graph.offsets()[node + 1]; ++at) {
      const NodeId other = graph.neighbors()[at];
      const auto reverse = graph.directed() ? locate_edge(graph, other, node) : std::nullopt;
      const bool backward = sides.empty() ? other < node : sides[node] == Side::right;
      if (backward && (reverse || !graph.directed())) continue;
      pairs.push_back({{node, other}, weight_at(at), reverse ? weight_at(*reverse) : 0});
    }
  }
  return pairs;
}

/// Moves to the front the first `count` pairs whose removal leaves each node an edge.
void front_spare_pairs(std::vector<JoinedPair>& pairs, std::size_t count, std::size_t nodes) {
  std::vector<std::uint32_t> degree(nodes);
  for (const JoinedPair& pair : pairs) {
    ++degree[pair.edge.source];
    ++degree[pair.edge.target];
  }
  std::size_t taken = 0;
  for (JoinedPair& pair : pairs) {
    const auto [source, target] = pair.edge;
    if (degree[source] == 1 || degree[target] == 1) continue;
    --degree[source];
    --degree[target];
    std::swap(pair, pairs[taken]);
    if (++taken == count) return;
  }
  throw InputError(fmt::format(
      "found only {} edges to hold out, of {}, while every node keeps one: ask for a smaller share",
      taken, count));
}

HeldOutEdges edges_of_pairs(std::span<const JoinedPair> pairs, bool weighted) {
  HeldOutEdges part;
  reserve_huge(part.edges, pairs.size());
  const auto add = [&](Edge edge, float weight) {
    part.edges.push_back(edge);
    if (weighted) part.weights.push_back(weight);
  };
  for (const auto& [edge, weight, reverse_weight] : pairs) {
    add(edge, weight);
    if (reverse_weight > 0) add({edge.target, edge.source}, reverse_weight);
  }
  return part;
}

std::vector<Edge> draw_non_edges(const Graph& graph, const NonEdgeEnds& ends, std::uint64_t count,
                                 const SplitOptions& options) {
  // Rejection sampling is slow only if most pairs are edges, and even then its cost is about
  // proportional to the graph's size.
  const auto draw = [&](std::uint32_t, std::uint32_t, kernels::RandomStream& random) {
    const auto one_of = [&](const std::vector<NodeId>& side) {
      return side.empty() ? static_cast<NodeId>(random.below(graph.node_count()))
                          : side[random.below(side.size())];
    };
    while (true) {
      const NodeId source = one_of(ends.sources);
      const NodeId target = one_of(ends.targets);
      if (source == target || locate_edge(graph, source, target)) continue;
      if (!graph.directed() || !locate_edge(graph, target, source)) return Edge{source, target};
    }
  };
  return draw_distinct_pairs({.count = count,
                              .key = {options.seed, kernels::Purpose::split, 1},
                              .threads = options.threads},
                             draw);
}

/// Returns factor times count, rounded, but at least 1 unless one of the two is zero.
std::size_t scaled_count(double factor, std::size_t count) {
  if (factor == 0 || count == 0) return 0;
  return std::max<std::size_t>(1, std::llround(factor * static_cast<double>(count)));
}

}  // namespace

Split split_edges(const Graph& graph, const SplitOptions& options) {
  require_range("test", options.test, 0.0, 1.0);
  require_range("valid", options.valid, 0.0, 1.0);
  require_range("negative_ratio", options.negative_ratio, 0.0, 1000.0);
  require_range("train_negative_ratio", options.train_negative_ratio, 0.0, 1000.0);
  if (options.test == 0) throw OptionError(mention("test") + " must be above 0");

  const std::vector<Side> sides = node_sides(graph);
  const NonEdgeEnds ends = find_non_edge_ends(graph, sides);
  std::vector<JoinedPair> pairs = list_joined_pairs(graph, sides);
  const std::size_t tested = scaled_count(options.test, pairs.size());
  const std::size_t held = tested + scaled_count(options.valid, pairs.size());
  if (held >= pairs.size()) {
    throw InputError(
        fmt::format("holding out {} of {} edges leaves none to train on", held, pairs.size()));
  }
  shuffle(pairs, {{options.seed, kernels::Purpose::split, 0}, 0});
  if (options.keep_degree) front_spare_pairs(pairs, held, graph.node_count());

  const std::span<const JoinedPair> all = pairs;
  HeldOutEdges test = edges_of_pairs(all.first(tested), graph.weighted());
  HeldOutEdges valid = edges_of_pairs(all.first(held).subspan(tested), graph.weighted());
  const HeldOutEdges kept = edges_of_pairs(all.subspan(held), graph.weighted());
  const std::uint64_t available = (sides.empty() ? pairs_among(graph.node_count())
                                                 : ends.sources.size() * ends.targets.size()) -
                                  pairs.size();
  pairs = std::vector<JoinedPair>();

  const std::size_t for_test = scaled_count(options.negative_ratio, test.edges.size());
  const std::size_t for_held = for_test + scaled_count(options.negative_ratio, valid.edges.size());
  const std::size_t for_train = scaled_count(options.train_negative_ratio, kept.edges.size());
  if (for_held + for_train > available) {
    throw InputError(fmt::format(
        "the graph has too few non-edges: {}, and the split needs {} for the held-out edges and {} "
        "for training; lower {} or {}",
        available, for_held, for_train, mention("negative_ratio"),
        mention("train_negative_ratio")));
  }
  std::vector<Edge> non_edges = draw_non_edges(graph, ends, for_held + for_train, options);
  const auto at = [&](std::size_t index) { return non_edges.begin() + std::ptrdiff_t(index); };
  test.non_edges.assign(at(0), at(for_test));
  valid.non_edges.assign(at(for_test), at(for_held));
  non_edges.erase(at(0), at(for_held));

  return {.train = Graph(graph.names(), kept.edges, kept.weights,
                         {.directed = graph.directed(), .threads = options.threads}),
          .train_non_edges = std::move(non_edges),
          .test = std::move(test),
          .valid = std::move(valid)};
}

}  // namespace advgpu
