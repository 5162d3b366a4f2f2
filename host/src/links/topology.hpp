// The graph that the predictor reads, with what it needs to know of each node.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "advgpu/graph.hpp"
#include "advgpu/sides.hpp"
#include "host/src/links/matrices.hpp"

namespace advgpu::links {

/// A graph without names, from which edges can be held out.
struct Edges {
  SparseMatrix weights;  ///< A row for each source. In an unweighted graph each weight is 1.
  bool directed = false;
  bool weighted = false;
  std::vector<Side> sides;  ///< Empty unless the graph is bipartite.

  std::size_t nodes() const { return weights.columns; }
};

Edges edges_of(const Graph& graph);

struct NodeTraits {
  float log_degree = 0;  ///< This counts neighbours in either direction.
  float log_out_degree = 0;
  float log_in_degree = 0;
  float log_mean_weight = 0;       ///< It is 0 for a node whose weights are typical of the graph.
  float neighbors_log_degree = 0;  ///< This is the mean over its neighbours.
  float log_clustering = 0;  ///< Clustering is the share of its neighbours' pairs that are linked.
};

struct Topology {
  Topology(const Edges& edges, int threads);

  std::size_t nodes() const { return traits.size(); }
  bool is_right(NodeId node) const { return !sides.empty() && sides[node] == Side::right; }
  /// Whether the two nodes differ, and so do their sides if they have any.
  bool can_link(NodeId a, NodeId b) const { return sides.empty() ? a != b : sides[a] != sides[b]; }
  /// The targets of the node's edges.
  std::span<const NodeId> targets(NodeId node) const {
    return row_indices(directed ? forward_steps : steps, node);
  }
  /// The nodes of the side that `node` can link to, from the most linked-to down.
  std::span<const NodeId> popular_for(NodeId node) const {
    return popular[sides.empty() || is_right(node) ? 0 : 1];
  }

  bool directed;
  std::vector<Side> sides;
  SparseMatrix steps;          ///< The chances of a walk's next step, in either direction.
  SparseMatrix forward_steps;  ///< The same along the edges' directions; empty if they have none.
  std::vector<NodeTraits> traits;
  std::array<std::vector<NodeId>, 2> popular;  ///< The left or only side, and the right one.
};

}  // namespace advgpu::links
