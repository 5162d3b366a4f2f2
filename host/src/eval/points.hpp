// The vectors under evaluation, as an Eigen matrix.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "advgpu/labels.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"

namespace advgpu {

/// One column for each node, which Eigen keeps contiguous.
using Points = Eigen::MatrixXf;

/// Starts to bring one point into the cache.
inline void prefetch_point(const Points& points, Eigen::Index column) {
  constexpr Eigen::Index kLineFloats = 16;
  const float* const values = points.col(column).data();
  for (Eigen::Index i = 0; i < points.rows(); i += kLineFloats) __builtin_prefetch(values + i);
  __builtin_prefetch(values + points.rows() - 1);
  asm volatile("");  // Otherwise GCC takes a function of prefetches for pure, and drops its calls.
}

/// Throws InputError unless the vectors lie on the host and are finite.
void check_vectors_to_evaluate(MatrixView<const float> vectors);

/// The nodes that have a label. Throws InputError unless the labels fit the vectors' rows, and
/// use at least two classes.
std::vector<NodeId> labelled_nodes(const Labels& labels, std::size_t rows);

/// Copies the rows of `nodes`, scaled to length 1 if `unit`. A zero row stays zero.
Points gather_points(MatrixView<const float> vectors, std::span<const NodeId> nodes, bool unit);

}  // namespace advgpu
