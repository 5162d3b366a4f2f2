// The CPU back end's operations, one file each. The jobs are only declared, so that each of those
// files depends on its own formulas alone.
#pragma once

#include <functional>
#include <memory>

#include "kernels/arena.hpp"

namespace advgpu::kernels {

struct BlendJob;
struct GramJob;
struct NeighborJob;
struct PairStep;
struct RowCopyJob;
struct TableShape;
class TileShareEngine;
struct TileRound;
struct TransformJob;
struct WalkJob;

namespace cpu {

Families make_families(int threads);
std::shared_ptr<LayerKernels> make_layer_kernels(int threads);

/// It runs on the calling thread. Its scratch is 2 * count words.
void radix_sort(const SortJob& job);

std::function<void(const NeighborJob&)> prepare_search(Arena arena, const NeighborJob& largest,
                                                       int threads);
void pair_steps(PairStep step, int threads);
void walk(const WalkJob& job, int threads);
void row_norms(const float* rows, TableShape shape, float* norms, int threads);
void copy_rows(const RowCopyJob& job, int threads);
void blend(const BlendJob& job, int threads);
void transform(const TransformJob& job, int threads);
void sum_gram_parts(const GramJob& job, int threads);
std::unique_ptr<TileShareEngine> make_tile_engine(Arena arena, const TileRound& round, int threads);

}  // namespace cpu
}  // namespace advgpu::kernels
