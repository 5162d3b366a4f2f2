// What the kernels of a tile step share. A "slot" is tile * kTileSlots + position within one step,
// and a "place" is an index into that step's slots once they are sorted by node.
#pragma once

#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/packed.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::kernels::cuda {

/// The places of a node that its own tile does not update.
struct NodeRun {
  Node node;
  std::uint32_t begin;
  std::uint32_t end;
};

/// The result of planning, for one step or (as its first step) for a whole round.
struct TilePlan {
  std::uint32_t step_tiles;
  std::uint32_t step_runs;  ///< The room for runs in each step.
  std::uint32_t* keys;     ///< By place: step * (nodes + 1) + node, with `nodes` for a masked slot.
  std::uint32_t* order;    ///< By place: the slot.
  std::uint8_t* is_alone;  ///< By slot: whether its tile updates it in place.
  NodeRun* runs;           ///< In no fixed order, which no result depends on.
  std::uint32_t* run_count;

  ADVGPU_INLINE std::uint32_t step_slots() const { return step_tiles * kTileSlots; }

  ADVGPU_INLINE TilePlan of_step(std::uint32_t step) const {
    const std::uint64_t first = std::uint64_t{step} * step_slots();
    return {step_tiles,      step_runs,        keys + first,
            order + first,   is_alone + first, runs + std::uint64_t{step} * step_runs,
            run_count + step};
  }
};

/// A hub's run is summed in aligned chunks of this many places first, each by a warp of its own.
inline constexpr std::uint32_t kChunkPlaces = kTileSlots;

struct TileJob {
  TileStep step;
  const Node* tiles;
  TilePlan plan;
  Bf16* gradients;    ///< kTileRows rows for each tile.
  float* chunk_sums;  ///< Two rows for each chunk.
  bool prefetch;
  bool update_in_l2;
};

/// Writes the keys and slots that the sort takes.
void launch_tile_keys(const Node* tiles, const TileRound& round, std::uint32_t* keys,
                      std::uint32_t* slots, Stream stream);
/// From sorted keys and order, with the run counts zeroed.
void launch_find_runs(const TilePlan& plan, const TileRound& round, Stream stream);
void launch_tile_gradients(const TileJob& job, const Queue& queue);
void launch_tile_update(const TileJob& job, const Queue& queue);

}  // namespace advgpu::kernels::cuda
