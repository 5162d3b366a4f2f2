// Element-wise operations on a figure for each node: drawing nodes by degree, ranking hubs, and
// balancing weights. Every back end gets the same bytes from them, since a fused product rounds
// none of them differently.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/csr.hpp"

namespace advgpu::kernels {

/// For each value: 1 if it is positive, or else 0.
struct MarkPositive {
  const double* values;
  std::uint64_t* marks;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    marks[index] = values[index] > 0 ? 1 : 0;
  }
};

/// For each place of a sample that takes the last of every `spacing` marked values.
struct SampleMarked {
  const double* values;
  const std::uint64_t* ranks;  ///< The running sums of the marks.
  std::uint64_t count;
  std::uint64_t spacing;
  double* sample;

  ADVGPU_INLINE void operator()(std::uint64_t place) const {
    sample[place] = values[lower_bound(ranks, 0, count, (place + 1) * spacing)];
  }
};

/// For each node: its degree over the largest, to the power 0.75 if flattened.
struct RelateDegrees {
  const double* degrees;
  double largest;
  bool flattened;
  float* relative;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const double share = degrees[node] / largest;
    const double value = flattened ? sqrt(share * sqrt(share)) : share;
    relative[node] = degrees[node] > 0 ? greater(static_cast<float>(value), 1e-30F) : 0;
  }
};

/// The mean weight, as an integer. Sums of integers do not depend on their order.
inline constexpr std::uint64_t kMeanUnits = std::uint64_t{1} << 32;

/// For each item: how far its weight is below the mean, and how far above.
struct CompareWithMean {
  const float* weights;
  double mean;
  std::uint64_t* deficits;
  std::uint64_t* surpluses;

  ADVGPU_INLINE void operator()(std::uint64_t item) const {
    const auto units = static_cast<std::uint64_t>(rint(weights[item] / mean * kMeanUnits));
    deficits[item] = kMeanUnits - lesser(units, kMeanUnits);
    surpluses[item] = units - lesser(units, kMeanUnits);
  }
};

/// For each item: the entry that the sweep of build_alias() gives it, up to rounding. The running
/// sums of the deficits and the surpluses say where the sweep's cursors are when it gets there.
struct FindAlias {
  const std::uint64_t* deficits;
  const std::uint64_t* surpluses;
  std::uint64_t count;
  AliasEntry* table;

  ADVGPU_INLINE void operator()(std::uint64_t item) const {
    const bool heavy = surpluses[item] != sum_before(surpluses, item);
    // The donor is the first heavy item that has some surplus left after this much is spent.
    const std::uint64_t spent = heavy ? surpluses[item] : sum_before(deficits, item);
    const std::uint64_t donor = lower_bound(surpluses, 0, count, spent + 1);
    // A heavy item fills light ones until it is light itself.
    const std::uint64_t last_filled = heavy ? lower_bound(deficits, 0, count, spent) : item;
    if (donor == count || last_filled == count) {
      table[item] = {0, static_cast<std::uint32_t>(item)};
      return;
    }
    const std::uint64_t keep = kMeanUnits - (deficits[last_filled] - spent);
    table[item] = {static_cast<std::uint32_t>(lesser(keep, kMeanUnits - 1)),
                   static_cast<std::uint32_t>(donor)};
  }
};

/// The number of a node's edges, in and out. `reverse` is read only if the graph is directed.
ADVGPU_INLINE std::uint64_t count_edges(const GraphRef& graph, const GraphRef& reverse, Node node) {
  return std::uint64_t{graph.row(node).degree} + (graph.directed ? reverse.row(node).degree : 0);
}

/// For each node: itself, and a key that sorts it before the nodes with fewer edges.
struct KeyByDegree {
  GraphRef graph;
  GraphRef reverse;
  std::uint32_t* keys;
  Node* nodes;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto node = static_cast<Node>(index);
    keys[node] = ~static_cast<std::uint32_t>(count_edges(graph, reverse, node));
    nodes[node] = node;
  }
};

/// For each place in an order of the nodes.
struct RankNodes {
  const Node* order;
  std::uint32_t* ranks;

  ADVGPU_INLINE void operator()(std::uint64_t place) const {
    ranks[order[place]] = static_cast<std::uint32_t>(place);
  }
};

/// For each node: its mean weight if each edge counts for 1 over its other end's degree, so that
/// edges to hubs hardly count. It is 0 for a node with no edge.
struct MeansWithoutHubs {
  GraphRef graph;
  GraphRef reverse;
  double* means;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto node = static_cast<Node>(index);
    const Sums leaving = sum(graph, graph.row(node));
    const Sums entering = sum(reverse, graph.directed ? reverse.row(node) : Row{});
    const double shares = leaving.shares + entering.shares;
    means[node] = shares > 0 ? (leaving.weights + entering.weights) / shares : 0;
  }

 private:
  struct Sums {
    double weights = 0;
    double shares = 0;
  };

  // A product of two floats is exact in a double.
  ADVGPU_INLINE Sums sum(const GraphRef& edges, Row row) const {
    Sums sums;
    for (std::uint64_t edge = row.begin; edge < row.end(); ++edge) {
      const double share =
          1 / static_cast<float>(count_edges(graph, reverse, edges.neighbors[edge]));
      sums.weights += share * edges.weights[edge];
      sums.shares += share;
    }
    return sums;
  }
};

/// For each node: the factor that takes its mean weight into the tolerated range.
struct AdjustFactors {
  const double* means;
  double lightest;
  double heaviest;
  const float* factors;
  float* adjusted;
  double* changes;  ///< How many times larger or smaller each factor became. It may be `means`.

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const double mean = means[node];
    // Each end of an edge takes the root, so that an edge between two heavy nodes is cut once.
    const double change = mean > 0 ? sqrt(greater(lesser(mean, heaviest), lightest) / mean) : 1;
    adjusted[node] = static_cast<float>(greater(lesser(factors[node] * change, 1e37), 1e-37));
    changes[node] = greater(change, 1 / change);
  }
};

}  // namespace advgpu::kernels
