// A row blended with the mean of its neighbours' rows. One blend smooths the vectors, and a series
// of them finds the spectral start.
#pragma once

#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

/// A graph's edges in both directions.
struct BothWays {
  GraphRef graph;
  GraphRef reverse;  ///< It is read only if the graph is directed.

  ADVGPU_INLINE float degree(Node node) const {
    return static_cast<float>(graph.row(node).degree) +
           (graph.directed ? static_cast<float>(reverse.row(node).degree) : 0);
  }
};

/// out = own * the node's row + shared * the weighted mean of its neighbours' rows, each of those
/// times its factor.
struct BlendJob {
  /// A larger hub takes this many neighbours, evenly spaced, so no thread is left with a long run.
  static constexpr std::uint32_t kMostNeighbors = 1024;
  static constexpr std::uint32_t kMostTerms = 1 + 4 * kMostNeighbors;

  BothWays edges;
  const float* rows = nullptr;
  TableShape shape;
  float own = 0;
  const float* own_norms =
      nullptr;  ///< If they are set, the node's own row is divided by its norm.
  float shared = 0;
  const float* factors = nullptr;
  float* out = nullptr;

  /// Calls add(node, factor) for each term of a node's sum, in a fixed order.
  template <typename Add>
  ADVGPU_INLINE void for_each_term(Node node, Add add) const {
    const auto& [graph, reverse] = edges;
    const double leaving = graph.strength(node);
    const double total = leaving + (graph.directed ? reverse.strength(node) : 0);
    const float weight = total > 0 ? own : 1;
    add(node, own_norms == nullptr ? weight : own_norms[node] > 0 ? weight / own_norms[node] : 0);
    if (shared == 0 || total == 0) return;
    const auto share = static_cast<float>(leaving / total);
    add_mean(shared * share, graph, node, add);
    if (graph.directed) add_mean(shared * (1 - share), reverse, node, add);
  }

 private:
  // Training keeps only the alias table, whose entries add up to the weights.
  template <typename Add>
  ADVGPU_INLINE void add_mean(float weight, const GraphRef& graph, Node node, Add add) const {
    const Row row = graph.row(node);
    const std::uint32_t spacing = ceil_div(greater(row.degree, 1U), kMostNeighbors);
    const float each = weight / static_cast<float>(ceil_div(greater(row.degree, 1U), spacing));
    for (std::uint64_t edge = row.begin; edge < row.end(); edge += spacing) {
      float kept = 1;
      if (graph.alias != nullptr) {
        const AliasEntry entry = graph.alias[edge];
        const Node other = graph.neighbors[row.begin + entry.alias];
        kept = static_cast<float>(entry.keep) * 0x1p-32F;
        add(other, each * (1 - kept) * factors[other]);
      }
      add(graph.neighbors[edge], each * kept * factors[graph.neighbors[edge]]);
    }
  }
};

/// For each node: its factor in the spectral start. A node with few edges passes less on, which
/// keeps small components and thin branches from taking over the leading eigenvectors.
struct DampSparseNodes : BothWays {
  float half_degree = 0;  ///< A node of this degree gets the factor 1/2.
  float* factors = nullptr;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const float own = degree(static_cast<Node>(node));
    factors[node] = own / (own + half_degree);
  }
};

/// For each node: its factor in the smoothing, which scales its row to length 1. A neighbour that
/// most nodes share would make them all alike, so a hub counts for less.
struct DampHubs : BothWays {
  float hub_degree = 0;
  const float* norms = nullptr;
  float* factors = nullptr;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const float own = degree(static_cast<Node>(node));
    factors[node] = inverse_or_zero(norms[node]) * (own > hub_degree ? hub_degree / own : 1);
  }
};

}  // namespace advgpu::kernels
