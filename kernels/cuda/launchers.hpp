// The CUDA back end's operations, one kernel file each.
#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "kernels/cuda/policy.hpp"
#include "kernels/cuda/runtime.hpp"

namespace advgpu::kernels::cuda {

/// Where launches go. The back end points it at another stream while it records.
struct Queue {
  int device = 0;
  std::uint32_t multiprocessors = 0;
  Stream stream;
  LaunchPolicy policy;
};

/// Borrows `queue`.
std::unique_ptr<LayerKernels> make_layer_kernels(Backend& backend, const Queue& queue);

void launch_for_each(std::uint64_t count, const ElementOp& op, Stream stream);
void launch_neighbors(Backend& backend, const Queue& queue, const NeighborJob& job);
void launch_pair_steps(PairStep step, Stream stream);
void launch_walks(const WalkJob& job, const Queue& queue);
void launch_row_norms(const float* rows, TableShape shape, float* norms, Stream stream);

/// Borrows `queue`.
std::unique_ptr<TileEngine> make_tile_engine(Backend& backend, const Queue& queue,
                                             const TileRound& round);

}  // namespace advgpu::kernels::cuda
