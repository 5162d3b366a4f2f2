// The steps that lay a map out, and their random streams.
#pragma once

#include <cstdint>

#include "advgpu/matrix.hpp"
#include "advgpu/neighbors.hpp"
#include "kernels/math/random.hpp"

namespace advgpu {

enum class LayoutDraw : std::uint64_t { sample, order, axes, jitter };

inline kernels::RandomStream layout_stream(std::uint64_t seed, LayoutDraw draw) {
  return {{seed, kernels::Purpose::evaluate}, static_cast<std::uint64_t>(draw)};
}

/// The rows' first two principal components, scaled so that the first has deviation 1, or zeros if
/// the rows are all alike. With `unit`, rows count as having length 1, and none may be zero. The
/// axes are fitted to a sample.
Matrix<float> principal_plane(MatrixView<const float> rows, bool unit, std::uint64_t seed);

/// Moves the points, which start at a scale of about 1, until neighbours lie together and others
/// apart. `nearest` has a row for each point.
void settle_points(MatrixView<float> points, const Neighbors& nearest, std::uint64_t seed,
                   int threads);

}  // namespace advgpu
