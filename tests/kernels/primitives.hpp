#pragma once

#include "kernels/cuda/runtime.hpp"
#include "tests/simt/warp_ops.hpp"

namespace advgpu::test {

/// What one lane got from each primitive of simt.cuh.
struct LaneProbe {
  float shuffled;
  float exchanged;
  std::uint32_t ballot;
  std::uint32_t ticket;
  std::uint32_t threads;
  simulated::Bf16x2 packed;
  float unpacked[2];
  simulated::Fragment plain;
  simulated::Fragment transposed;
  simulated::Accumulator product;
};

struct Probe {
  static constexpr int kPitch = 24;

  alignas(16) simulated::Bf16 matrix[32][kPitch];
  float values[32];
  std::uint32_t counter;
  LaneProbe lanes[32];
};

/// Lane l names row probe_row(l) of the matrix to ldmatrix.
ADVGPU_INLINE int probe_row(int lane) { return (lane * 5 + 3) % 32; }

void launch_probe(Probe* probe, kernels::cuda::Stream stream);

}  // namespace advgpu::test
