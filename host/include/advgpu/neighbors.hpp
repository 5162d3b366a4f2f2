// Exact nearest neighbours among the rows of a table. A query's neighbours come nearest first, with
// ties by lower row, and never include the query itself. Where there are too few, the rest are
// kNoNode at an infinite distance. The same input gives the same bytes at any thread count.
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

inline constexpr std::uint32_t kMaxNeighbors = 64;

/// `l2` is the Euclidean distance. `cosine` is 1 - cos, and 1 if either row is zero.
enum class Metric { l2, cosine };

struct NeighborInput {
  /// Used where it lies under the conditions in tables.hpp. A value that is not finite, or is
  /// beyond 1e15, is an InputError.
  MatrixView<const float> vectors;
  Metric metric = Metric::cosine;
  /// One column of rows to ask about; kNoNode finds nothing. If unset, all rows.
  std::optional<MatrixView<const NodeId>> queries;
  /// One column with a value for each row. If set, only rows above 0 can be neighbours.
  std::optional<MatrixView<const float>> eligible;
  ProgressCallback progress;
};

/// Both outputs have a row for each query and k columns. Any view may be host or device memory.
/// Waits.
ADVGPU_API void find_neighbors(Context& context, const NeighborInput& input,
                               MatrixView<NodeId> nodes, MatrixView<float> distances);

struct NeighborOptions {
  std::uint32_t k = 10;
  Metric metric = Metric::cosine;
  std::optional<std::vector<NodeId>> queries;  ///< If unset, all rows.
  ProgressCallback progress;
};

struct Neighbors {
  std::vector<NodeId> queries;
  Matrix<NodeId> nodes;  ///< A row of k for each query.
  Matrix<float> distances;
};

/// Waits.
ADVGPU_API Neighbors neighbors(Context& context, MatrixView<const float> vectors,
                               const NeighborOptions& options = {});

/// Writes a table of node, rank, neighbor and distance: with commas if the path ends in .csv, and
/// otherwise tabs. Names are written as append_cell() does. The caller commits.
ADVGPU_API void write_neighbors(OutputFile& file, const Names& names, const Neighbors& found,
                                unsigned threads = 0);

}  // namespace advgpu
