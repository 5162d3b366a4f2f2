#include "host/src/links/topology.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/src/graph/parallel_tasks.hpp"

namespace advgpu::links {
namespace {

double row_sum(const SparseMatrix& matrix, std::size_t row) {
  double sum = 0;
  each_in_row(matrix, row, [&](NodeId, float value) { sum += value; });
  return sum;
}

SparseMatrix step_chances(SparseMatrix weights) {
  // The product of three chances is then never rounded to zero.
  constexpr float kLeastChance = 1e-12F;
  for (std::size_t node = 0; node < row_count(weights); ++node) {
    const double strength = row_sum(weights, node);
    each_in_row(weights, node, [&](NodeId, float& value) {
      value = std::max(static_cast<float>(value / strength), kLeastChance);
    });
  }
  return weights;
}

void set_mean_weights(const SparseMatrix& weights, std::span<NodeTraits> traits) {
  const auto log_mean = [&](std::size_t node) {
    return std::log(row_sum(weights, node) / row_size(weights, node));
  };
  double typical = 0;
  for (std::size_t node = 0; node < traits.size(); ++node) {
    if (row_size(weights, node) > 0) typical += row_size(weights, node) * log_mean(node);
  }
  typical /= static_cast<double>(weights.indices.size());
  for (std::size_t node = 0; node < traits.size(); ++node) {
    if (row_size(weights, node) == 0) continue;
    traits[node].log_mean_weight = static_cast<float>(log_mean(node) - typical);
  }
}

/// It looks at all pairs of the node's neighbours if they are few, and else at an even sample.
float clustering_of(const SparseMatrix& steps, NodeId node) {
  constexpr std::uint64_t kMostPairs = 48;
  const std::span<const NodeId> neighbors = row_indices(steps, node);
  const std::uint64_t degree = neighbors.size();
  if (degree < 2) return 0;
  const std::uint64_t pairs = std::min(degree * (degree - 1) / 2, kMostPairs);
  float linked = 0;
  for (std::uint64_t i = 0; i < pairs; ++i) {
    // On a ring of the neighbours, a pair is a start and a distance of up to half the ring.
    const bool takes_all = pairs < kMostPairs;
    const std::uint64_t start = takes_all ? i % degree : i * degree / pairs;
    const std::uint64_t distance = 1 + (takes_all ? i / degree : i * 2654435761 % (degree / 2));
    const NodeId other = neighbors[(start + distance) % degree];
    linked += std::ranges::binary_search(row_indices(steps, neighbors[start]), other) ? 1 : 0;
  }
  return linked / static_cast<float>(pairs);
}

float log_count(std::uint32_t count) { return std::log(static_cast<float>(count) + 0.5F); }

}  // namespace

Edges edges_of(const Graph& graph) {
  SparseMatrix weights{graph.node_count(),
                       {graph.offsets().begin(), graph.offsets().end()},
                       {graph.neighbors().begin(), graph.neighbors().end()},
                       {graph.weights().begin(), graph.weights().end()}};
  weights.values.resize(weights.indices.size(), 1);
  Edges edges{std::move(weights), graph.directed(), graph.weighted(), node_sides(graph)};
  // If only one side starts edges, as with ratings, then an edge's reverse is no new link.
  std::array<bool, 2> starts_edges{};
  for (NodeId node = 0; node < edges.sides.size(); ++node) {
    if (row_size(edges.weights, node) > 0)
      starts_edges[static_cast<std::size_t>(edges.sides[node])] = true;
  }
  if (starts_edges[0] != starts_edges[1]) {
    edges.weights = symmetrized(edges.weights);
    edges.directed = false;
  }
  return edges;
}

Topology::Topology(const Edges& edges, int threads)
    : directed(edges.directed), sides(edges.sides), traits(edges.nodes()) {
  SparseMatrix either_way = directed ? symmetrized(edges.weights) : edges.weights;
  if (edges.weighted) set_mean_weights(either_way, traits);
  steps = step_chances(std::move(either_way));
  if (directed) forward_steps = step_chances(edges.weights);

  std::vector<std::uint32_t> in_degrees(nodes());
  for (const NodeId target : edges.weights.indices) ++in_degrees[target];
  for (NodeId node = 0; node < nodes(); ++node) {
    traits[node].log_degree = log_count(row_size(steps, node));
    traits[node].log_out_degree = log_count(row_size(edges.weights, node));
    traits[node].log_in_degree = log_count(in_degrees[node]);
    popular[is_right(node) ? 1 : 0].push_back(node);
  }
  parallel_ranges(nodes(), 1024, threads, [&](std::size_t begin, std::size_t end) {
    for (auto node = static_cast<NodeId>(begin); node < end; ++node) {
      NodeTraits& own = traits[node];
      each_in_row(steps, node, [&](NodeId other, float chance) {
        own.neighbors_log_degree += chance * traits[other].log_degree;
      });
      if (sides.empty()) own.log_clustering = std::log(clustering_of(steps, node) + 0.02F);
    }
  });
  for (std::vector<NodeId>& side : popular) {
    std::ranges::stable_sort(side, std::greater(), [&](NodeId node) { return in_degrees[node]; });
  }
}

}  // namespace advgpu::links
