#pragma once

#include <cstddef>

#include "kernels/layers.hpp"

namespace advgpu::kernels::cpu {

/// The rows in a block of the all-pairs loss. That many doublings of a float stay finite.
inline constexpr std::size_t kPairBlock = 96;

/// The lanes of kernels/math/layer_rows.hpp. They take the instruction set of their caller.
struct SimdLanes {
  template <typename Function>
  ADVGPU_INLINE void each(std::size_t count, Function function) const {
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) function(i);
  }

  template <typename Function>
  ADVGPU_INLINE float sum(std::size_t count, Function function) const {
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (std::size_t i = 0; i < count; ++i) total += function(i);
    return total;
  }

  static void sync() {}
  static bool leads() { return true; }
};

AllPairsWork prepare_all_pairs(Arena arena, TableShape shape, int threads);

}  // namespace advgpu::kernels::cpu
