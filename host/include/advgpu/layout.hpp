// A 2-D map of an embedding that keeps each node near its nearest neighbours. The same input gives
// the same bytes on the same kind of processor, at any thread count.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/neighbors.hpp"

namespace advgpu {

inline constexpr std::uint32_t kMaxLayoutNeighbors = 64;

struct LayoutOptions {
  std::uint32_t k = 15;  ///< How many of its nearest neighbours pull on each node.
  Metric metric = Metric::cosine;
  /// If there are more nodes than this, the map shows a random sample of this many, because the
  /// time grows with the square of their number. The sample takes zero vectors last.
  std::size_t max_nodes = 50'000;
  std::vector<NodeId> keep;  ///< Nodes that the sample must hold.
  std::uint64_t seed = 1;
};

/// A map of M nodes. Row i of each matrix belongs to nodes[i].
struct Layout {
  std::vector<NodeId> nodes;  ///< The nodes on the map, ascending.
  Matrix<float> points;       ///< M × 2: each node's x and y.
  Matrix<NodeId> neighbors;   ///< M × k: its nearest among `nodes`, padded with kNoNode.
  Matrix<float> distances;    ///< M × k: the distances between the vectors, not on the map.
  Metric metric = Metric::cosine;
  std::size_t total_nodes = 0;  ///< The number of nodes in the embedding, mapped or not.
  /// A zero vector has no cosine with any other. So under Metric::cosine, its node has no
  /// neighbours and is put at this point, below the rest of the map.
  std::array<float, 2> zero_point{};
};

/// Makes a map of `vectors`, an N × d view of host memory. The neighbours are found on the
/// context's device, and the rest runs on its CPU threads. Waits.
///
///     auto map = advgpu::layout(context, model.vectors.view());
ADVGPU_API Layout layout(Context& context, MatrixView<const float> vectors,
                         const LayoutOptions& options = {});

/// Returns an N × 2 matrix with the x and y of every node. `vectors` must be the N × d host view
/// that `map` was made from. A node that the map's sample left out is put beside its nearest nodes
/// on the map, which costs one search for each such node. Waits.
ADVGPU_API Matrix<float> coordinates(Context& context, MatrixView<const float> vectors,
                                     const Layout& map);

}  // namespace advgpu
