// Warp-level pieces that several kernels build from simt.cuh.
#pragma once

#include "kernels/cuda/simt.cuh"

namespace advgpu::kernels::cuda {

ADVGPU_DEVICE int lane_index() { return simt::thread_index() % kWarpSize; }
ADVGPU_DEVICE int warp_index() { return simt::thread_index() / kWarpSize; }

ADVGPU_DEVICE int lowest_bit(std::uint64_t bits) { return count_bits(~bits & (bits - 1)); }

/// How many of a ballot's votes come from the lanes below this one.
ADVGPU_DEVICE int count_lower_lanes(std::uint32_t votes) {
  return count_bits(votes & ((1U << lane_index()) - 1));
}

template <int kThreads>
ADVGPU_DEVICE std::uint64_t grid_thread_index() {
  return std::uint64_t{simt::block_index()} * kThreads + simt::thread_index();
}

/// Calls launch<kSlices>() for the least power of two of 128-column slices that holds a row.
template <typename Launch>
void with_slices(std::uint32_t stride, Launch launch) {
  if (stride <= 128) return launch.template operator()<1>();
  if (stride <= 256) return launch.template operator()<2>();
  if (stride <= 512) return launch.template operator()<4>();
  launch.template operator()<8>();
}

/// The sum over each aligned group of kLanes lanes, among those kStep apart. All get the same bits.
template <int kLanes = kWarpSize, int kStep = 1>
ADVGPU_DEVICE float lane_sum(float value) {
  ADVGPU_UNROLL
  for (int mask = kLanes / 2; mask >= kStep; mask /= 2) value += simt::shuffle_xor(value, mask);
  return value;
}

ADVGPU_DEVICE float dot(const Float4& a, const Float4& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

ADVGPU_DEVICE void add_scaled(Float4& to, float factor, const Float4& from) {
  ADVGPU_UNROLL
  for (int i = 0; i < 4; ++i) to[i] += factor * from[i];
}

ADVGPU_DEVICE Bf16x4 narrow(const Float4& x) {
  return {{simt::pack(x[0], x[1]), simt::pack(x[2], x[3])}};
}

ADVGPU_DEVICE Float4 widen(Bf16x2 low, Bf16x2 high) {
  return {{simt::first_of(low), simt::second_of(low), simt::first_of(high), simt::second_of(high)}};
}

/// The 16 x 16 block of a row-major matrix in shared memory that starts at `corner`.
template <int kPitch>
ADVGPU_DEVICE Fragment load_block(const Bf16* corner) {
  const int offset = lane_index() % 16 * kPitch + lane_index() / 16 * 8;
  return simt::load_quarters(corner + offset);
}

/// That block's transpose.
template <int kPitch>
ADVGPU_DEVICE Fragment load_block_transposed(const Bf16* corner) {
  const int offset = (lane_index() / 16 * 8 + lane_index() % 8) * kPitch + (lane_index() & 8);
  return simt::load_quarters_transposed(corner + offset);
}

/// sums += a * transpose(half `half` of b's rows).
ADVGPU_DEVICE void multiply_by_rows(Accumulator& sums, const Fragment& a, const Fragment& b,
                                    int half) {
  simt::multiply_add(sums, a, b.quarters[half], b.quarters[2 + half]);
}

}  // namespace advgpu::kernels::cuda
