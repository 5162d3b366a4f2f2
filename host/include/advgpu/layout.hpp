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

struct LayoutOptions {
  std::uint32_t k = 15;  ///< The nearest neighbours that pull on each node.
  Metric metric = Metric::cosine;
  /// A larger embedding is mapped by a random sample of this many nodes, since the time grows with
  /// its square. Zero vectors are taken last.
  std::size_t max_nodes = 50'000;
  std::vector<NodeId> keep;  ///< Nodes that the sample must hold.
  std::uint64_t seed = 1;
};

/// The matrices have a row for each of `nodes`.
struct Layout {
  std::vector<NodeId> nodes;  ///< Those on the map, ascending.
  Matrix<float> points;       ///< x and y.
  Matrix<NodeId> neighbors;   ///< The k nearest among `nodes`, padded with kNoNode.
  Matrix<float> distances;    ///< To those, between the vectors.
  Metric metric = Metric::cosine;
  std::size_t total_nodes = 0;  ///< In the embedding.
  /// A zero vector has no cosine with any other. Under that metric, it has no neighbours and lies
  /// at this point, below all the rest.
  std::array<float, 2> zero_point{};
};

/// The vectors lie in host memory. The neighbours are found on the context's device, and the rest
/// runs on its CPU threads. Waits.
ADVGPU_API Layout layout(Context& context, MatrixView<const float> vectors,
                         const LayoutOptions& options = {});

/// x and y for every row of the vectors that `map` was made from. A node that its sample left out
/// goes beside its nearest nodes on the map, which takes a search for each. Waits.
ADVGPU_API Matrix<float> coordinates(Context& context, MatrixView<const float> vectors,
                                     const Layout& map);

}  // namespace advgpu
