// The adaptive scale of Dai et al., Eq. 7 and 8, with t = 2 and beta = 1/N.
//
// With P the transition matrix, it needs single entries of P + P^2, their column sums, and their
// largest share of a column. That share is always reached on an edge: an entry of P^2 is a mean of
// its column of P, so it is at most that column's largest. So P^2 is never formed.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/round_state.hpp"

namespace advgpu::kernels {

ADVGPU_INLINE float load_relaxed(float* place) {
#ifdef __CUDA_ARCH__
  return *static_cast<volatile float*>(place);
#else
  float value = 0;
  __atomic_load(place, &value, __ATOMIC_RELAXED);
  return value;
#endif
}

ADVGPU_INLINE void store_relaxed(float* place, float value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile float*>(place) = value;
#else
  __atomic_store(place, &value, __ATOMIC_RELAXED);
#endif
}

struct ProximityRef {
  GraphRef graph;
  GraphRef reverse;
  const double* inverse_strengths = nullptr;
  const double* column_sums = nullptr;  ///< Of P + P^2.
  double largest_log = 0;               ///< max M

  // Two hubs' rows are long to merge, and are paired again and again, so their entries are kept.
  const std::uint32_t* hub_ranks = nullptr;  ///< For each node; `hubs` or more if it is none.
  std::uint32_t hubs = 0;
  float* hub_entries = nullptr;  ///< hubs x hubs, and NaN until first needed.

  /// (P + P^2)[i][j] over its column's sum.
  ADVGPU_INLINE double share(Node i, Node j) const {
    // An undirected graph's entries are symmetric but for their rows' strengths, so one order
    // serves both.
    const bool swapped = !graph.directed && j < i;
    const double entry = remembered_entry(swapped ? j : i, swapped ? i : j);
    if (entry == 0) return 0;
    return entry * (swapped ? inverse_strengths[i] / inverse_strengths[j] : 1) / column_sums[j];
  }

  ADVGPU_INLINE float scale(Node i, Node j) const {
    if (largest_log <= 0) return 1;
    const double shifted = share(i, j) * graph.nodes;
    if (shifted <= 1) return 1;
    return greater(0.0F, 1 - logf(static_cast<float>(shifted)) / static_cast<float>(largest_log));
  }

  ADVGPU_INLINE float merged_entry(Node i, Node j) const {
    const Row from = graph.row(i);
    const std::uint64_t direct = graph.find(from, j);
    double sum = direct != kNoEdge ? graph.weight(direct) : 0;
    for_common_neighbors(graph.neighbors, from, reverse.neighbors, reverse.row(j),
                         [&](std::uint64_t out, std::uint64_t in) {
                           sum += inverse_strengths[graph.neighbors[out]] * graph.weight(out) *
                                  reverse.weight(in);
                           return false;
                         });
    return static_cast<float>(sum * inverse_strengths[i]);
  }

  /// Threads that race here store the same value.
  ADVGPU_INLINE float remembered_entry(Node i, Node j) const {
    const bool kept = hub_ranks[i] < hubs && hub_ranks[j] < hubs;
    float* const place =
        hub_entries + (kept ? std::uint64_t{hub_ranks[i]} * hubs + hub_ranks[j] : 0);
    if (const float known = kept ? load_relaxed(place) : -1; known >= 0) return known;
    const float entry = merged_entry(i, j);
    if (kept) store_relaxed(place, entry);
    return entry;
  }
};

/// For each node.
struct InvertStrengths {
  GraphRef graph;
  double* inverses;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const double strength = graph.strength(static_cast<Node>(node));
    inverses[node] = strength > 0 ? 1 / strength : 0;
  }
};

/// For each node: sums = transpose(P) (1 + earlier). Twice gives the column sums of P + P^2.
struct SumColumns {
  ProximityRef proximity;
  const double* earlier;  ///< Null for zeros.
  double* sums;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const GraphRef& reverse = proximity.reverse;
    const Row row = reverse.row(static_cast<Node>(node));
    double sum = 0;
    for (std::uint64_t edge = row.begin; edge < row.end(); ++edge) {
      const Node from = reverse.neighbors[edge];
      sum += proximity.inverse_strengths[from] * reverse.weight(edge) *
             (1 + (earlier != nullptr ? earlier[from] : 0));
    }
    sums[node] = sum;
  }
};

/// For each node: the largest entry of P in its column, as a share. The column's largest share of
/// P + P^2 is from one to two times that.
struct BoundShares {
  ProximityRef proximity;
  double* bounds;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const GraphRef& reverse = proximity.reverse;
    const Row row = reverse.row(static_cast<Node>(node));
    double largest = 0;
    for (std::uint64_t edge = row.begin; edge < row.end(); ++edge) {
      largest = greater(
          largest, proximity.inverse_strengths[reverse.neighbors[edge]] * reverse.weight(edge));
    }
    bounds[node] = largest > 0 ? largest / proximity.column_sums[node] : 0;
  }
};

/// One of `count` partial maxima of the edges' shares, in the columns whose bound reaches `least`.
struct LargestShares {
  ProximityRef proximity;
  const double* bounds;
  double least;
  std::uint64_t edges;
  double* maxima;
  std::uint64_t count;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const GraphRef& graph = proximity.graph;
    double largest = 0;
    for (std::uint64_t edge = index; edge < edges; edge += count) {
      if (bounds[graph.neighbors[edge]] < least) continue;
      largest = greater(largest, proximity.share(graph.source(edge), graph.neighbors[edge]));
    }
    maxima[index] = largest;
  }
};

/// For each pair. It skips the work in a clean epoch.
struct ScalePairs {
  ProximityRef proximity;
  const Node* pairs;
  std::uint32_t columns;
  const RoundState* round_state;
  float* scales;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const Node* pair = pairs + index * columns;
    const bool needed =
        round_state->lambda != 0 && greater(pair[0], pair[1]) < proximity.graph.nodes;
    scales[index] = needed ? proximity.scale(pair[0], pair[1]) : 1;
  }
};

}  // namespace advgpu::kernels
