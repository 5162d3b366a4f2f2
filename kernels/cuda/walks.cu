// One thread takes one walk, whose steps are dependent random reads. A warp gathers 8 steps of its
// 32 walks in shared memory, so that it writes whole 32-byte sectors and not single words.
#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/math/walk.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kMostWalkThreads = 256;
constexpr int kStagedSteps = 8;

using StagedSteps = Node[kStagedSteps + 1];  // A thread's. The odd pitch spreads the banks.

template <bool kSecondOrder>
ADVGPU_KERNEL(kMostWalkThreads, kSecondOrder ? 2 : 4)
void walk_kernel(ADVGPU_ARGUMENT WalkJob job) {
  if (job.round_state->walks_at_hand) return;
  StagedSteps* const steps = &simt::shared<StagedSteps>();
  const int thread = simt::thread_index();
  const std::uint64_t block_first = std::uint64_t{simt::block_index()} * simt::block_threads();
  Walker<kSecondOrder> walker(job, block_first + thread);

  for (std::uint32_t first = 0; first < job.out.length; first += kStagedSteps) {
    const auto staged =
        static_cast<int>(lesser<std::uint32_t>(kStagedSteps, job.out.length - first));
    ADVGPU_NO_UNROLL
    for (int i = 0; i < staged; ++i) {
      if (first + i > 0) {
        walker.prepare(job);
        walker.step(job);
      }
      simt::store(&steps[thread][i], walker.node());
    }
    simt::sync_warp();
    const int step = thread % kStagedSteps;
    const int group_first = thread - step;
    ADVGPU_NO_UNROLL
    for (int owner = group_first; owner < group_first + kStagedSteps; ++owner) {
      if (step < staged && block_first + owner < job.count) {
        job.out.at(block_first + owner, first + step) = simt::load<Node>(&steps[owner][step]);
      }
    }
    simt::sync_warp();
  }
}

}  // namespace

void launch_walks(const WalkJob& job, const Queue& queue) {
  const std::uint32_t threads = queue.policy.walk_threads;
  simt::launch(
      job.node2vec.is_uniform() ? walk_kernel<false> : walk_kernel<true>,
      {ceil_div(job.count, threads), threads, threads * std::uint32_t{sizeof(StagedSteps)}},
      queue.stream, job);
}

}  // namespace advgpu::kernels::cuda
