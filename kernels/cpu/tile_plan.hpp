// Where each gradient row of a step goes. A row that only one tile touches is updated by that tile.
// The others get consecutive places in a buffer, in tile order, and are summed after a barrier.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/cpu/phases.hpp"
#include "kernels/math/tile.hpp"

namespace advgpu::kernels::cpu {

struct SlotPlan {
  static constexpr std::uint32_t kInPlace = 0xFFFFFFFF;

  Sides<std::uint32_t> place;
  /// The first position of this node in its walk. Only that one has places: the tile merges the
  /// rest.
  std::uint32_t first_visit;
};

struct RowRun {
  Node node;
  Side side;
  std::uint32_t begin;
  std::uint32_t count;
};

struct StepPlan {
  std::span<const Node> tiles;
  const SlotPlan* slots = nullptr;
  std::span<const RowRun> runs;
  /// If this is set, it gives the buffer's row for each of the runs' places.
  const std::uint32_t* rows_of_places = nullptr;
  Phase tile_phase;
  Phase run_phase;
};

/// A thread has a row for each gradient of a tile, a spare one, and a copy of each of its rows.
inline constexpr std::uint32_t kScratchRows = 2 * kTileRows + 1;

/// Takes a step for each plan, from number `step.index` on. `gradients` has kTileRows rows for each
/// tile, and `scratch` has kScratchRows for each thread.
void run_tile_steps(const TileStep& step, std::span<StepPlan> plans, float* gradients,
                    float* scratch, int threads);

}  // namespace advgpu::kernels::cpu
