// A step over pairs is two launches, one for each pass of kernels/math/pair_step.hpp. A warp takes
// one place of the sorted batch, and has work only if a row begins there. A hub's long run is cut
// into one share for each warp of its block, and the shares are added in order.
#include "kernels/math/pair_step.hpp"

#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/warp_rows.cuh"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kPairWarps = 8;
constexpr int kPairThreads = kPairWarps * kWarpSize;
/// A longer run is shared. It reaches past its block, so a block has at most one.
constexpr std::uint32_t kLongRun = kPairWarps;

/// Of the row's terms at the places from `begin` to `end`.
template <int kSlices, Pass kPass>
ADVGPU_DEVICE auto sum_terms(const PairPass<WarpRows<kSlices>, kPass>& pass, std::uint32_t row,
                             std::uint32_t begin, std::uint32_t end) {
  using Operand = typename PairPass<WarpRows<kSlices>, kPass>::Operand;
  typename WarpRows<kSlices>::Sum gradient{};
  const Operand own = pass.read_own(row);
  // A batch's loads are issued before the first is used.
  constexpr std::uint32_t kBatch = kSlices == 1   ? (kPass == Pass::adversarial_update ? 2 : 4)
                                   : kSlices == 2 ? 2
                                                  : 1;
  for (std::uint32_t first = begin; first < end; first += kBatch) {
    TermEnd terms[kBatch];
    Operand others[kBatch];
    ADVGPU_UNROLL
    for (std::uint32_t i = 0; i < kBatch; ++i) {
      terms[i] = simt::load<TermEnd>(pass.ends() + lesser(first + i, end - 1));
      others[i] = pass.read_other(terms[i]);
    }
    ADVGPU_UNROLL
    for (std::uint32_t i = 0; i < kBatch; ++i) {
      if (first + i >= end) break;
      const TermScores scores = pass.score(own, others[i], terms[i]);
      pass.add(gradient, pass.weigh(scores, terms[i].label(), terms[i].scale), others[i]);
      if (pass.is_measured()) pass.measure(first + i, terms[i], scores);
    }
  }
  return gradient;
}

/// Leaves the sum of all the block's shares in its first warp.
template <int kSlices>
ADVGPU_DEVICE void add_shares(WarpRows<kSlices> rows, typename WarpRows<kSlices>::Sum& gradient) {
  float* const shares = &simt::shared<float>();
  const auto share_of = [&](std::uint32_t warp) {
    return shares + std::size_t{warp} * rows.stride;
  };
  rows.store(share_of(warp_index()), gradient);
  simt::sync_block();
  if (warp_index() != 0) return;
  ADVGPU_NO_UNROLL
  for (int warp = 1; warp < kPairWarps; ++warp) rows.add(gradient, 1, rows.load(share_of(warp)));
}

template <int kSlices, Pass kPass>
ADVGPU_DEVICE void run_places(const PairStep& step) {
  const WarpRows<kSlices> rows{step.shape.stride(), {step.shape, step.layout}};
  const PairPass<WarpRows<kSlices>, kPass> pass(step, rows);
  const std::uint32_t first = simt::block_index() * kPairWarps;
  const bool has_place = lane_index() < kPairWarps && first + lane_index() < step.plan.step_ends();
  const std::uint32_t lane_size = has_place ? pass.ends()[first + lane_index()].run_size : 0;
  const std::uint32_t long_runs = simt::ballot(pass.has_terms() && lane_size > kLongRun);
  const int hub = long_runs != 0 ? lowest_bit(long_runs) : -1;

  // One loop serves the warp's own row and then the hub, so the code is there once.
  ADVGPU_NO_UNROLL
  for (int turn = warp_index() == hub ? 1 : 0; turn < (hub < 0 ? 1 : 2); ++turn) {
    const int owner = turn == 0 ? warp_index() : hub;
    const std::uint32_t size = simt::shuffle(lane_size, owner);
    if (size == 0) continue;
    const std::uint32_t row = first + owner;
    const std::uint32_t share = turn == 0 ? size : ceil_div(size, kPairWarps);
    const std::uint32_t begin = row + turn * warp_index() * share;
    auto gradient =
        sum_terms(pass, row, begin, pass.has_terms() ? lesser(begin + share, row + size) : begin);
    if (turn == 1) add_shares(rows, gradient);
    if (turn == 0 || warp_index() == 0) pass.finish(row, gradient, step.adam());
  }
}

// A recording serves clean and adversarial epochs alike, so the kernel asks which this one is.
template <int kSlices, Pass kClean, Pass kAdversarial>
ADVGPU_KERNEL(kPairThreads, kSlices == 1 ? 4 : 1)
void pair_pass_kernel(ADVGPU_ARGUMENT PairStep step) {
  step.round_state->lambda == 0 ? run_places<kSlices, kClean>(step)
                                : run_places<kSlices, kAdversarial>(step);
}

}  // namespace

void launch_pair_steps(PairStep step, Stream stream) {
  const LaunchShape shape{ceil_div(step.plan.step_ends(), kPairWarps), kPairThreads,
                          kPairWarps * step.shape.stride() * std::uint32_t{sizeof(float)}};
  with_slices(kernel_stride(step.shape, step.layout), [&]<int kSlices>() {
    for (std::uint32_t i = 0; i < step.plan.steps; ++i) {
      step.index = i;
      simt::launch(pair_pass_kernel<kSlices, Pass::clean_gradient, Pass::perturbation>, shape,
                   stream, step);
      simt::launch(pair_pass_kernel<kSlices, Pass::clean_update, Pass::adversarial_update>, shape,
                   stream, step);
    }
  });
}

}  // namespace advgpu::kernels::cuda
