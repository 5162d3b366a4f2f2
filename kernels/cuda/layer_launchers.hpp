// The CUDA kernels of an autoencoder, one file each.
#pragma once

#include "kernels/cuda/launchers.hpp"
#include "kernels/layers.hpp"

namespace advgpu::kernels::cuda {

/// Borrows `queue`.
AllPairsWork prepare_all_pairs(Arena arena, const Queue& queue, TableShape shape);
void launch_pair_lists(const PairListsJob& job, Stream stream);
void launch_layer_op(std::uint64_t count, const LayerOp& op, Stream stream);

}  // namespace advgpu::kernels::cuda
