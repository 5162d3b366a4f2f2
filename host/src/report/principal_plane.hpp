#pragma once

#include <cstdint>

#include "advgpu/matrix.hpp"

namespace advgpu {

/// The rows' first two principal components, scaled so that the first has deviation 1, or zeros if
/// the rows are all alike. With `unit`, rows count as having length 1, and none may be zero. The
/// axes are fitted to a sample.
Matrix<float> principal_plane(MatrixView<const float> rows, bool unit, std::uint64_t seed);

}  // namespace advgpu
