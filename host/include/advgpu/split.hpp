#pragma once

#include <cstdint>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

struct SplitOptions {
  double test = 0.1;                ///< The share of edges to hold out for testing.
  double valid = 0;                 ///< The share to hold out for validation.
  bool keep_degree = false;         ///< Never hold out a node's last edge.
  double negative_ratio = 1;        ///< Non-edges for each held-out edge.
  double train_negative_ratio = 1;  ///< Non-edges for each training edge; 0 for none.
  std::uint64_t seed = 1;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
};

struct HeldOutEdges {
  std::vector<Edge> edges;
  std::vector<float> weights;  ///< One for each of `edges`; empty for an unweighted graph.
  std::vector<Edge> non_edges;
};

/// Every part numbers the nodes as the whole graph does.
struct Split {
  Graph train;  ///< It keeps every node, even one that is left without an edge.
  std::vector<Edge> train_non_edges;
  HeldOutEdges test;
  HeldOutEdges valid;
};

/// Holds out edges for link prediction, and samples non-edges uniformly. It takes linear time, and
/// gives the same result at any thread count.
///
/// A pair of nodes is in at most one list, whichever way round. So a directed edge and its reverse
/// go to the same part, count as one in the shares, and are never non-edges. A share above zero
/// takes at least one pair.
///
/// If the graph is bipartite (see sides.hpp), every non-edge joins the two sides, and an undirected
/// pair starts with its left node.
///
/// Throws InputError if the graph has too few edges or non-edges for the options.
///
///     auto split = advgpu::split_edges(graph, {.test = 0.1, .valid = 0.05});
ADVGPU_API Split split_edges(const Graph& graph, const SplitOptions& options = {});

}  // namespace advgpu
