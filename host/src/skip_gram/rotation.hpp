#pragma once

#include "advgpu/matrix.hpp"
#include "kernels/device.hpp"

namespace advgpu {

/// The orthogonal matrix R that brings the rows of `from` times R closest to those of `to`. It
/// leaves alone the directions that the rows say nothing of.
Matrix<float> closest_rotation(const Matrix<float>& from, const Matrix<float>& to);

/// Multiplies each row of a view, in host or device memory, by `rotation`. Waits.
void rotate_rows(kernels::Backend& backend, const Matrix<float>& rotation, MatrixView<float> rows);

}  // namespace advgpu
