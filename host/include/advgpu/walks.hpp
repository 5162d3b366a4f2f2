#pragma once

#include <cstdint>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/plan.hpp"
#include "advgpu/prepared_graph.hpp"

namespace advgpu {

inline constexpr std::uint32_t kMaxWalkLength = 1 << 16;

/// How a walk chooses its next node. By default that is by the edges' weights alone.
struct WalkLaw {
  /// node2vec's p: the weight of the edge back to the previous node is divided by it.
  float p = 1;
  /// node2vec's q: the weight of an edge is divided by it, unless the edge leads to the previous
  /// node or to a neighbour of that node.
  float q = 1;
  /// Uses node2vec+, in which a light edge makes two nodes only partly neighbours.
  bool plus = false;
  float restart = 0;  ///< The chance at each step of going back to the start.

  bool operator==(const WalkLaw&) const = default;
};

/// A walk depends on the law, the seed, the epoch, its number and its start, and on nothing else.
struct WalkOptions {
  WalkLaw law;
  std::uint64_t seed = 1;
  std::uint32_t epoch = 0;
  std::uint64_t first_walk = 0;  ///< The number of the walk that goes in the output's first row.
};

/// Draws W random walks of L nodes each. Either view may be of host or device memory. Waits.
///
///   walks   out  W × L  One walk in each row. After a dead end, the rest of the row is kNoNode.
///   starts  in   W × 1  Optional. Without it, walk i starts at node i modulo the node count.
///
///     const advgpu::PreparedGraph prepared(context, graph);
///     advgpu::Matrix<advgpu::NodeId> walks(graph.node_count(), 80);
///     advgpu::random_walks(context, {.law = {.p = 1, .q = 0.5F}}, prepared, walks.view());
ADVGPU_API void random_walks(Context& context, const WalkOptions& options,
                             const PreparedGraph& graph, MatrixView<NodeId> walks,
                             MatrixView<const NodeId> starts = {});

/// The plan of random_walks(). Each run goes on with the walk after its last.
///
///     advgpu::RandomWalksPlan plan(context, {}, prepared);
///     plan.run(walks.view());
class ADVGPU_API RandomWalksPlan : public Plan {
 public:
  RandomWalksPlan(Context& context, const WalkOptions& options, const PreparedGraph& graph);

  void seek(std::uint32_t epoch, std::uint64_t first_walk = 0);
  void run(MatrixView<NodeId> walks, MatrixView<const NodeId> starts = {});
};

}  // namespace advgpu
