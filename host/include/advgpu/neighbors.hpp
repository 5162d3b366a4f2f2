// Finds exact nearest neighbours among the rows of a table. A query's neighbours come nearest
// first, with the lower row first in a tie, and never include the query itself. If there are fewer
// than k, the remaining places hold kNoNode at an infinite distance. The same input gives the same
// bytes at any thread count.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/progress.hpp"

namespace advgpu {

inline constexpr std::uint32_t kMaxNeighbors = 1024;

/// `l2` is the Euclidean distance. `cosine` is 1 minus the cosine, or 1 if either row is zero.
enum class Metric { l2, cosine };

struct NeighborInput {
  /// The N × d table to search. It is copied unless it meets the conditions in tables.hpp. A value
  /// that is not finite, or is larger than 1e15 in size, is an InputError.
  MatrixView<const float> vectors;
  Metric metric = Metric::cosine;
  /// A Q × 1 list of the rows whose neighbours are wanted. A query of kNoNode finds nothing. If
  /// this is unset, all N rows are queries.
  std::optional<MatrixView<const NodeId>> queries;
  /// An N × 1 mask. If it is set, only the rows whose value is above 0 can be neighbours.
  std::optional<MatrixView<const float>> eligible;
  ProgressCallback progress;
  /// An M × d table, under the same rules as `vectors`. If it is set, the queries are its rows
  /// instead, and any row of `vectors` can be their neighbour.
  std::optional<MatrixView<const float>> query_vectors;
};

/// Finds the k nearest rows to each of Q queries. Any view may be of host or device memory. Waits.
///
///   nodes      out  Q × k  The neighbours. Its width sets k, from 1 to kMaxNeighbors.
///   distances  out  Q × k  The distance to each of them.
///
///     advgpu::Matrix<advgpu::NodeId> nodes(vectors.rows, 10);
///     advgpu::Matrix<float> distances(vectors.rows, 10);
///     advgpu::find_neighbors(context, {.vectors = vectors}, nodes.view(), distances.view());
ADVGPU_API void find_neighbors(Context& context, const NeighborInput& input,
                               MatrixView<NodeId> nodes, MatrixView<float> distances);

struct NeighborOptions {
  std::uint32_t k = 10;
  Metric metric = Metric::cosine;
  std::optional<std::vector<NodeId>> queries;  ///< The rows to ask about; by default, all.
  ProgressCallback progress;
  std::optional<std::vector<NodeId>> among;  ///< The rows that can be neighbours; by default, all.
  std::optional<MatrixView<const float>> query_vectors;  ///< This is as in NeighborInput.
};

struct Neighbors {
  std::vector<NodeId> queries;
  Matrix<NodeId> nodes;  ///< Row i holds the k neighbours of queries[i].
  Matrix<float> distances;
};

/// Searches `vectors`, an N × d view of host or device memory, as find_neighbors() does, and
/// returns the results in host memory. Waits.
///
///     auto found = advgpu::neighbors(context, model.vectors.view(), {.k = 5});
ADVGPU_API Neighbors neighbors(Context& context, MatrixView<const float> vectors,
                               const NeighborOptions& options = {});

/// Writes a table with the columns node, rank, neighbor and distance. It has commas if the path
/// ends in .csv, and tabs otherwise. Names are quoted as by append_cell(). The caller commits the
/// file. If the queries were rows of another table, `query_names` has that table's names.
ADVGPU_API void write_neighbors(OutputFile& file, const Names& names, const Neighbors& found,
                                unsigned threads = 0, const Names* query_names = nullptr);

}  // namespace advgpu
