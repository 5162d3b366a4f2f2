// Element-wise operations that check and prepare a graph where it lies.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/fault_report.hpp"

namespace advgpu::kernels {

struct WidenOffsets {
  const std::uint32_t* narrow;
  std::uint64_t* wide;

  ADVGPU_INLINE void operator()(std::uint64_t index) const { wide[index] = narrow[index]; }
};

/// For each node.
struct CheckOffsets {
  GraphRef graph;
  FaultReport report;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const std::uint64_t begin = graph.offsets[node];
    const std::uint64_t end = graph.offsets[node + 1];
    if ((node == 0 && begin != 0) || end < begin || end - begin > 0xFFFFFFFF) {
      report(GraphFault::offsets, node);
    }
  }
};

/// For each edge, once the offsets are sound.
struct CheckEdges {
  GraphRef graph;
  FaultReport report;

  ADVGPU_INLINE void operator()(std::uint64_t edge) const {
    const Node from = graph.source(edge);
    const Node to = graph.neighbors[edge];
    const float weight = graph.weight(edge);
    if (to >= graph.nodes) return report(GraphFault::neighbor_range, from);
    if (edge > graph.offsets[from] && graph.neighbors[edge - 1] >= to) {
      return report(GraphFault::order, from);
    }
    if (to == from) return report(GraphFault::self_loop, from);
    if (weight <= 0 || !std::isfinite(weight)) return report(GraphFault::weight, from);
    if (graph.directed) return;
    const std::uint64_t back = graph.find(graph.row(to), from);
    if (back == kNoEdge || graph.weight(back) != weight) report(GraphFault::asymmetry, from);
  }
};

/// For each of `count` ids. The report's node is the id's row.
struct CheckNodes {
  const Node* ids;
  std::uint64_t count;
  std::uint64_t columns;
  std::uint32_t nodes;
  FaultReport report;  ///< Its code may be null, for no report.
  /// If set, it gets the ids, with kMasked for each bad one and at each index from `count` on.
  Node* copy = nullptr;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const Node id = index < count ? ids[index] : kMasked;
    if (copy != nullptr) copy[index] = id < nodes ? id : kMasked;
    if (id >= nodes && id != kMasked && report.code != nullptr) {
      report(GraphFault::neighbor_range, index / columns);
    }
  }
};

/// For each node.
struct BuildEdgeAlias {
  GraphRef graph;
  AliasEntry* alias;
  float* mean_weights;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const Row row = graph.row(static_cast<Node>(node));
    mean_weights[node] =
        static_cast<float>(build_alias(graph.weights + row.begin, row.degree, alias + row.begin));
  }
};

/// For each node: its weighted degree, out and (with a directed `reverse`) in.
struct SumDegrees {
  GraphRef graph;
  GraphRef reverse;
  double* degrees;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto node = static_cast<Node>(index);
    degrees[node] = graph.strength(node) + (reverse.directed ? reverse.strength(node) : 0);
  }
};

/// For each node: the mean weight of its edges, in and out, if each were multiplied by the factors
/// of its two ends. It is 0 for a node with no edge.
struct MeanScaledWeights {
  GraphRef graph;
  GraphRef reverse;  ///< Read only if the graph is directed.
  const float* factors;
  double* means;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto node = static_cast<Node>(index);
    const Row leaving = graph.row(node);
    const Row entering = graph.directed ? reverse.row(node) : Row{};
    const double degree = static_cast<double>(leaving.degree) + entering.degree;
    const double total = sum(graph, leaving) + sum(reverse, entering);
    means[node] = degree > 0 ? total * factors[node] / degree : 0;
  }

 private:
  // A product of two floats is exact in a double, so every back end gets the same sum.
  ADVGPU_INLINE double sum(const GraphRef& edges, Row row) const {
    double total = 0;
    for (std::uint64_t edge = row.begin; edge < row.end(); ++edge) {
      total += static_cast<double>(edges.weights[edge]) * factors[edges.neighbors[edge]];
    }
    return total;
  }
};

/// For each node: multiplies the weights of its row by the factors of their two ends.
struct ScaleWeights {
  GraphRef graph;
  const float* factors;
  float* scaled;  ///< It may be the graph's own weights.

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    const Row row = graph.row(static_cast<Node>(node));
    for (std::uint64_t edge = row.begin; edge < row.end(); ++edge) {
      const double factor = static_cast<double>(factors[node]) * factors[graph.neighbors[edge]];
      scaled[edge] = static_cast<float>(
          greater<double>(lesser<double>(factor * graph.weights[edge], FLT_MAX), FLT_MIN));
    }
  }
};

/// One of `count` partial sums of the edges' hashes, which tell one graph from another.
struct HashEdges {
  GraphRef graph;
  std::uint64_t* sums;
  std::uint64_t count;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    std::uint64_t sum = 0;
    for (std::uint64_t node = index; node < graph.nodes; node += count) {
      for (std::uint64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
        const StreamKey key{node, Purpose::edge,
                            static_cast<std::uint32_t>(bits_of(graph.weight(edge)))};
        sum += RandomStream(key, graph.neighbors[edge]).bits();
      }
    }
    sums[index] = sum;
  }
};

/// For each edge.
struct ListSources {
  GraphRef graph;
  Node* sources;

  ADVGPU_INLINE void operator()(std::uint64_t edge) const { sources[edge] = graph.source(edge); }
};

/// For each node, and one more: the offsets of edges sorted by source.
struct FindOffsets {
  const Node* sources;
  std::uint64_t edges;
  std::uint64_t* offsets;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    offsets[node] = lower_bound(sources, 0, edges, static_cast<Node>(node));
  }
};

}  // namespace advgpu::kernels
