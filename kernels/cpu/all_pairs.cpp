// The all-pairs loss on the CPU. The scores are symmetric, so one tile of them serves two blocks of
// rows. Round r takes the tiles whose block numbers add up to r, modulo their count. Those share
// no block, so threads never meet, and each block's gradient is summed in the order of the rounds.
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "kernels/buffer.hpp"
#include "kernels/cpu/layer_operations.hpp"
#include "kernels/cpu/phases.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/all_pairs.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

/// `scratch` holds the scores, and then the second block's transpose.
template <class D>
void take_tile(const AllPairsJob& job, std::size_t first, std::size_t second, float* scratch) {
  const std::size_t stride = job.shape.stride();
  const std::size_t rows = std::min(kPairBlock, job.shape.nodes - first);
  const std::size_t columns = std::min(kPairBlock, job.shape.nodes - second);
  const float* const own = job.rows + first * stride;
  const float* const others = job.rows + second * stride;
  float* const scores = scratch;
  float* const transposed = scratch + kPairBlock * kPairBlock;
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t k = 0; k < stride; ++k)
      transposed[k * kPairBlock + j] = others[j * stride + k];
  }
  multiply_block(Wide(),
                 {own, stride, 1, transposed, kPairBlock, scores, kPairBlock, job.shape.dim, false},
                 rows, round_up(columns, hn::Lanes(Wide())));

  alignas(64) float linear[kPairBlock] = {};
  alignas(64) float products[kPairBlock];
  std::ranges::fill(products, 1.0F);
  const float factor = 2 * job.weight;
  for (float* row = scores; row < scores + rows * kPairBlock; row += kPairBlock) {
    // Two short loops overlap their turns better than one long one.
    alignas(64) float smalls[kPairBlock];
#pragma omp simd
    for (std::size_t j = 0; j < columns; ++j) smalls[j] = small_exp(row[j]);
#pragma omp simd
    for (std::size_t j = 0; j < columns; ++j) {
      row[j] = factor * take_score(row[j], smalls[j], linear[j], products[j]);
    }
  }
  for (std::size_t j = 0; j < columns; ++j) {
    job.losses[second + j] +=
        (first == second ? job.weight : factor) * (linear[j] + std::log(products[j]));
  }

  multiply_block(
      D(),
      {scores, kPairBlock, 1, others, stride, job.gradient + first * stride, stride, columns, true},
      rows, stride);
  if (first == second) return;
  multiply_block(
      D(), {scores, 1, kPairBlock, own, stride, job.gradient + second * stride, stride, rows, true},
      columns, stride);
}

void all_pairs_member(const AllPairsJob& job, std::span<Phase> rounds, float* scratch,
                      TeamMember member) {
  // NOLINTNEXTLINE(misc-redundant-expression): the two are one type below AVX-512.
  const auto take = fits_wide(job.shape.stride()) ? take_tile<Wide> : take_tile<Narrow>;
  const std::size_t blocks = rounds.size();
  for (std::size_t round = 0; round < blocks; ++round) {
    // The tiles whose numbers add up to `round`, then those that add up to `round + blocks`.
    const std::size_t early = round / 2 + 1;
    const std::size_t count = early + (blocks - round) / 2;
    rounds[round].share(count, 1, member, [&](std::size_t begin, std::size_t end) {
      for (std::size_t tile = begin; tile < end; ++tile) {
        const std::size_t first = tile < early ? tile : round + 1 + tile - early;
        take(job, first * kPairBlock, (round + blocks - first) % blocks * kPairBlock, scratch);
      }
    });
  }
}

}  // namespace
}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::kernels::cpu {

HWY_EXPORT(all_pairs_member);

AllPairsWork prepare_all_pairs(Arena arena, TableShape shape, int threads) {
  const std::size_t own_floats = kPairBlock * (kPairBlock + shape.stride());
  const auto scratch =
      std::make_shared<Buffer<float>>(Buffer<float>::filled(arena, own_floats * threads));
  const auto phases = std::make_shared<Buffer<std::byte>>(
      arena, ceil_div<std::size_t>(shape.nodes, kPairBlock) * sizeof(Phase));
  return [=](const AllPairsJob& job) {
    const std::span rounds(reinterpret_cast<Phase*>(phases->data()),
                           phases->size() / sizeof(Phase));
    std::ranges::uninitialized_default_construct(rounds);
    run_team(threads, [&](TeamMember member) {
      float* const own = scratch->data() + own_floats * member.index;
      HWY_DYNAMIC_DISPATCH(all_pairs_member)(job, rounds, own, member);
    });
  };
}

}  // namespace advgpu::kernels::cpu
#endif
