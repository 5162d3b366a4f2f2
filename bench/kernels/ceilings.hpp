// What the processor can do at best, to hold the kernels to. Each back end supplies three loops.
#pragma once

#include <cstdint>

#include "bench/kernels/inputs.hpp"

namespace advgpu::bench {

/// Chains of reads, each at a place that the one before gives. Chain i starts at place i.
struct Chase {
  static constexpr std::uint32_t kSteps = 64;

  const std::uint32_t* table;
  std::uint32_t mask;  ///< The table's size, a power of two, less 1.
  std::uint32_t* ends;
  std::uint32_t chains;

  /// Each chain adds its own number, so that two which meet part again.
  ADVGPU_INLINE std::uint32_t next(std::uint32_t chain, std::uint32_t place) const {
    return (table[place] + chain) & mask;
  }
};

struct CeilingLoops {
  void (*copy)(Run& run, void* to, const void* from, std::size_t bytes);
  void (*chase)(Run& run, const Chase& chase);
  /// Multiplies in registers, leaves a positive sum in `result`, and returns its operations.
  double (*multiply)(Run& run, float* result);
};

/// They go first, so that a run cut short still has its shares.
void add_ceilings(const Suite& suite, CeilingLoops loops);

}  // namespace advgpu::bench
