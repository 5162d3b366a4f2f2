// Moves four columns of a table's row, as its RowLayout allows.
//
// The kernels for rows of up to 128 columns have no registers to spare, so they take only aligned
// rows. Those for wider rows are general, and take the unaligned ones of any width too.
#pragma once

#include "kernels/cuda/warp.cuh"
#include "kernels/math/row_layout.hpp"

namespace advgpu::kernels::cuda {

/// Returns the stride by which to choose among the kernels.
inline std::uint32_t kernel_stride(TableShape shape, RowLayout layout) {
  return layout.aligned ? shape.stride() : greater(shape.stride(), 256U);
}

template <bool kGeneral>
struct TableAccess {
  std::uint32_t width;
  bool aligned;

  ADVGPU_DEVICE TableAccess(TableShape shape, RowLayout layout)
      : width(layout.width(shape)), aligned(!kGeneral || layout.aligned) {}

  /// The columns past the row's end are zeros.
  ADVGPU_DEVICE Float4 load(const float* row, std::uint32_t column) const {
    if (aligned) return column < width ? simt::load<Float4>(row + column) : Float4{};
    Float4 four;
    ADVGPU_UNROLL
    for (int i = 0; i < 4; ++i) four[i] = column + i < width ? row[column + i] : 0;
    return four;
  }

  ADVGPU_DEVICE void store(float* row, std::uint32_t column, const Float4& four) const {
    if (aligned) {
      if (column < width) simt::store(row + column, four);
      return;
    }
    ADVGPU_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (column + i < width) row[column + i] = four[i];
    }
  }
};

}  // namespace advgpu::kernels::cuda
