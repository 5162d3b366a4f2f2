// How the tables of a step lie in memory, so that a caller's can be used in place.
#pragma once

#include <cstdint>

#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

/// All of a step's tables have one layout. The default is the library's own: padded and aligned.
/// A step's workspace is always padded, and no result depends on the layout.
struct RowLayout {
  /// The number of floats by which a row falls short of TableShape::stride(). They count as zeros.
  std::uint32_t shortfall = 0;
  bool aligned = true;  ///< Whether every row begins at a multiple of 16 bytes.

  /// The number of floats in a row, which is also the distance from one row to the next.
  ADVGPU_INLINE std::uint32_t width(TableShape shape) const { return shape.stride() - shortfall; }
  ADVGPU_INLINE std::uint64_t offset(TableShape shape, Node node) const {
    return std::uint64_t{node} * width(shape);
  }
};

}  // namespace advgpu::kernels
