// One warp calls each primitive of simt.cuh once.
#include "kernels/cuda/simt.cuh"
#include "tests/kernels/primitives.hpp"

namespace advgpu::test {
namespace {

using namespace kernels::cuda;

struct ProbeShared {
  alignas(16) Bf16 matrix[32][Probe::kPitch];
};

ADVGPU_KERNEL(kWarpSize, 1) void probe_kernel(Probe* probe) {
  auto& matrix = simt::shared<ProbeShared>().matrix;
  const int lane = simt::thread_index();
  for (int column = 0; column < Probe::kPitch; column += 8) {
    simt::store(&matrix[lane][column], simt::load<Bf16x8>(&probe->matrix[lane][column]));
  }
  simt::sync_block();
  const float value = probe->values[lane];
  LaneProbe& out = probe->lanes[lane];
  out.shuffled = simt::shuffle(value, probe_row(lane));
  out.exchanged = simt::shuffle_xor(value, 5);
  out.ballot = simt::ballot(value > 0);
  out.threads = simt::block_threads();
  simt::prefetch(&probe->counter);
  out.ticket = simt::increment(&probe->counter);
  out.packed = simt::pack(value, 1.0F + static_cast<float>(lane) / 256);
  out.unpacked[0] = simt::first_of(out.packed);
  out.unpacked[1] = simt::second_of(out.packed);
  simt::sync_warp();
  const Fragment a = simt::load_quarters(&matrix[probe_row(lane)][0]);
  const Fragment b = simt::load_quarters_transposed(&matrix[probe_row(lane)][8]);
  Accumulator sums{{1, 2, 3, value}};
  simt::multiply_add(sums, a, b.quarters[0], b.quarters[3]);
  out.plain = a;
  out.transposed = b;
  out.product = sums;
}

}  // namespace

void launch_probe(Probe* probe, Stream stream) {
  simt::launch(probe_kernel, {1, kWarpSize, sizeof(ProbeShared)}, stream, probe);
}

}  // namespace advgpu::test
