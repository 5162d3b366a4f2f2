#pragma once

#include <cstdint>

#include "advgpu/matrix.hpp"
#include "advgpu/neighbors.hpp"

namespace advgpu {

/// Moves the points, which start at a scale of about 1, until neighbours lie together and others
/// apart. `nearest` has a row for each point.
void settle_points(MatrixView<float> points, const Neighbors& nearest, std::uint64_t seed,
                   int threads);

}  // namespace advgpu
