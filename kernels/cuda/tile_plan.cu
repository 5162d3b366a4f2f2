// The element-wise passes before and after the sort of a round's (step, node) keys, and the copies
// that pack a sharded step's rows.
#include "kernels/cuda/for_each.cuh"
#include "kernels/cuda/tile_jobs.hpp"
#include "kernels/math/csr.hpp"

namespace advgpu::kernels::cuda {
namespace {

struct WriteKeys {
  const Node* tiles;
  std::uint32_t step_slots;
  std::uint32_t nodes;
  std::uint32_t* keys;
  std::uint32_t* slots;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const auto slot = static_cast<std::uint32_t>(index);
    keys[slot] = slot / step_slots * (nodes + 1) + lesser(tiles[slot], nodes);
    slots[slot] = slot % step_slots;
  }
};

/// A step's places fill whole warps, so a warp's lanes are all here, and all in one step.
struct FindRuns {
  TilePlan round;
  std::uint32_t nodes;
  TileShare share;
  bool fused;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const std::uint32_t slots = round.step_slots();
    const std::uint32_t step = static_cast<std::uint32_t>(index) / slots;
    const std::uint32_t place = static_cast<std::uint32_t>(index) % slots;
    const TilePlan plan = round.of_step(step);
    // All four loads are issued before any is used.
    const std::uint32_t key = plan.keys[place];
    const std::uint32_t before = plan.keys[greater(place, 1U) - 1];
    const std::uint32_t after = plan.keys[lesser(place + 1, slots - 1)];
    const std::uint32_t slot = plan.order[place];
    const Node node = key - step * (nodes + 1);
    const bool begins = share.owns(node) && (place == 0 || before != key);
    const bool is_alone = fused && begins && (place + 1 == slots || after != key);
    plan.is_alone[slot] = is_alone ? 1 : 0;
    // One atomic claims room for all of the warp's runs.
    const std::uint32_t finders = simt::ballot(begins && !is_alone);
    if (finders == 0) return;
    std::uint32_t first =
        lane_index() == 0 ? simt::increment(plan.run_count, count_bits(finders)) : 0;
    const std::uint32_t end = begins && !is_alone ? run_end(plan.keys, place, slots) : 0;
    first = simt::shuffle(first, 0);
    if (end != 0)
      plan.runs[first + count_lower_lanes(finders)] = {node - share.first_node, place, end};
  }
};

/// Copies 16 bytes of a row.
struct CopyRowPart {
  RowCopyJob job;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const std::uint32_t row_parts = job.row_bytes / sizeof(Float4);
    const std::uint64_t row = job.listed[index / row_parts];
    float* const listed =
        static_cast<float*>(job.table) + 4 * (row * row_parts + index % row_parts);
    float* const packed = static_cast<float*>(job.packed) + 4 * index;
    simt::store(job.unpacks ? listed : packed, simt::load<Float4>(job.unpacks ? packed : listed));
  }
};

}  // namespace

void launch_row_copies(const RowCopyJob& job, Stream stream) {
  launch_elements(job.count * (job.row_bytes / sizeof(Float4)), CopyRowPart{job}, stream);
}

void launch_tile_keys(const Node* tiles, const TileRound& round, std::uint32_t* keys,
                      std::uint32_t* slots, Stream stream) {
  const auto step_slots = static_cast<std::uint32_t>(round.step_slots());
  launch_elements(round.slots(), WriteKeys{tiles, step_slots, round.shape.nodes, keys, slots},
                  stream);
}

void launch_find_runs(const TilePlan& plan, const TileRound& round, Stream stream) {
  launch_elements(round.slots(), FindRuns{plan, round.shape.nodes, round.own_share(), round.fused},
                  stream);
}

}  // namespace advgpu::kernels::cuda
