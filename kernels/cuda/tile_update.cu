// Sums the gradients of each node that a step repeats, in the sort's order, and applies them.
//
// A warp takes a node: one half its target row and the other its context row.
// A first kernel sums the whole chunks inside long runs, so that a hub is shared among many warps.
#include "kernels/cuda/table_access.cuh"
#include "kernels/cuda/tile_jobs.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kUpdateThreads = 128;
constexpr int kUpdateWarps = kUpdateThreads / kWarpSize;
constexpr int kHalfWarp = kWarpSize / 2;

/// A half warp's running sum of one row of up to kSlices * 128 columns.
template <int kSlices>
class RowSum {
 public:
  ADVGPU_DEVICE explicit RowSum(const TileJob& job)
      : job_(job), side_(lane_index() < kHalfWarp ? Side::target : Side::context) {}

  /// Asks for what apply() needs, so that it arrives while the gradients do.
  ADVGPU_DEVICE void read_row(Node node) {
    const float* row = job_.step.outputs[side_] + job_.step.row_offset(node);
    ADVGPU_UNROLL
    for (int part = 0; part < kParts; ++part) {
      row_[part] = table().load(row, column(part));
    }
    earlier_squares_ = job_.step.squares_of(side_, node);
  }

  // One load fetches 32 places' slots, so that a batch of rows waits for memory once, not twice.
  ADVGPU_DEVICE void add_places(std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t first = begin; first < end; first += kWarpSize) {
      const auto count = static_cast<int>(lesser<std::uint32_t>(end - first, kWarpSize));
      add_slots(job_.plan.order[first + lesser(lane_index(), count - 1)], count);
    }
  }

  /// Those of the first `count` lanes.
  ADVGPU_DEVICE void add_slots(std::uint32_t own_slot, int count) {
    // A batch's slots are all shuffled first, so no branch comes between its loads.
    constexpr int kBatch = kSlices < 4 ? 4 / kSlices : 1;
    ADVGPU_NO_UNROLL
    for (int first = 0; first < count; first += kBatch) {
      std::uint32_t slots[kBatch];
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch; ++i) slots[i] = simt::shuffle(own_slot, first + i);
      Bf16x4 loaded[kBatch][kParts];
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        const Bf16* row = gradient_at(slots[i]);
        const bool present = (first + i < count) & has_gradient(slots[i]);
        ADVGPU_UNROLL
        for (int part = 0; part < kParts; ++part) {
          loaded[i][part] = present & has(part) ? simt::load<Bf16x4>(row + column(part)) : Bf16x4{};
        }
      }
      ADVGPU_UNROLL
      for (int k = 0; k < kBatch * kParts; ++k) {
        const Bf16x4& four = loaded[k / kParts][k % kParts];
        add_scaled(sums_[k % kParts], 1, widen(four[0], four[1]));
      }
    }
  }

  ADVGPU_DEVICE void add_chunk(std::uint32_t chunk) {
    const float* row = chunk_row(chunk);
    for_each_part(
        [&](Float4& sum, std::uint32_t at) { add_scaled(sum, 1, simt::load<Float4>(row + at)); });
  }

  ADVGPU_DEVICE void store_chunk(std::uint32_t chunk) {
    float* const row = chunk_row(chunk);
    for_each_part([&](Float4& sum, std::uint32_t at) { simt::store(row + at, sum); });
  }

  ADVGPU_DEVICE void apply(Node node, float rate) {
    float squares = 0;
    for_each_part([&](Float4& sum, std::uint32_t /*at*/) { squares += dot(sum, sum); });
    squares = lane_sum<kHalfWarp>(squares);
    // A node that occurs only as a negative has no target gradient.
    const bool moves = squares != 0;
    float size = 0;
    if (moves && lane_index() % kHalfWarp == 0)
      size = job_.step.take_step_size(side_, node, squares, earlier_squares_, rate);
    size = simt::shuffle(size, lane_index() & kHalfWarp);
    if (!moves) return;
    float* const row = job_.step.outputs[side_] + job_.step.row_offset(node);
    ADVGPU_UNROLL
    for (int part = 0; part < kParts; ++part) {
      add_scaled(row_[part], size, sums_[part]);
      table().store(row, column(part), row_[part]);
    }
  }

 private:
  // Neighbouring lanes take neighbouring columns, so each access fills whole sectors.
  static constexpr int kParts = 2 * kSlices;

  ADVGPU_DEVICE static std::uint32_t column(int part) {
    return 4 * (part * kHalfWarp + lane_index() % kHalfWarp);
  }

  ADVGPU_DEVICE TableAccess<(kSlices > 1)> table() const {
    return {job_.step.shape, job_.step.layout};
  }

  ADVGPU_DEVICE bool has(int part) const { return column(part) < job_.step.shape.stride(); }

  template <typename Visit>
  ADVGPU_DEVICE void for_each_part(Visit visit) {
    ADVGPU_UNROLL
    for (int part = 0; part < kParts; ++part) {
      if (has(part)) visit(sums_[part], column(part));
    }
  }

  /// A negative has no target row.
  ADVGPU_DEVICE bool has_gradient(std::uint32_t slot) const {
    return static_cast<int>(slot % kTileSlots) < (side_ == Side::target ? kTileWalk : kTileSlots);
  }

  ADVGPU_DEVICE const Bf16* gradient_at(std::uint32_t slot) const {
    const std::uint32_t row = slot % kTileSlots + (side_ == Side::target ? 0 : kTileWalk);
    return job_.gradients + job_.step.shape.offset(slot / kTileSlots * kTileRows + row);
  }

  ADVGPU_DEVICE float* chunk_row(std::uint32_t chunk) const {
    return job_.chunk_sums + job_.step.shape.offset(2 * chunk + static_cast<std::uint32_t>(side_));
  }

  const TileJob& job_;
  Side side_;
  Float4 sums_[kParts] = {};
  Float4 row_[kParts] = {};
  float earlier_squares_ = 0;
};

ADVGPU_DEVICE std::uint32_t grid_warp_index() {
  return simt::block_index() * kUpdateWarps + warp_index();
}

template <int kSlices>
ADVGPU_KERNEL(kUpdateThreads, 1)
void sum_chunks_kernel(ADVGPU_ARGUMENT TileJob job) {
  const std::uint32_t chunk = grid_warp_index();
  const std::uint32_t begin = chunk * kChunkPlaces;
  if (begin >= job.plan.step_slots()) return;
  if (job.plan.keys[begin] != job.plan.keys[begin + kChunkPlaces - 1]) return;
  if (job.tiles[job.plan.order[begin]] == kMasked) return;
  RowSum<kSlices> sum(job);
  sum.add_places(begin, begin + kChunkPlaces);
  sum.store_chunk(chunk);
}

template <int kSlices>
ADVGPU_KERNEL(kUpdateThreads, kSlices == 1 ? 8 : 1)
void apply_runs_kernel(ADVGPU_ARGUMENT TileJob job) {
  const std::uint32_t count = *job.plan.run_count;
  const float rate = job.step.decayed_rate();
  for (std::uint32_t i = grid_warp_index(); i < count; i += simt::block_count() * kUpdateWarps) {
    const NodeRun run = job.plan.runs[i];
    const std::uint32_t first_chunk = ceil_div(run.begin, kChunkPlaces);
    const std::uint32_t end_chunk = run.end / kChunkPlaces;
    const bool has_chunks = first_chunk < end_chunk;
    RowSum<kSlices> sum(job);
    sum.read_row(run.node);
    sum.add_places(run.begin, has_chunks ? first_chunk * kChunkPlaces : run.end);
    if (has_chunks) {
      for (std::uint32_t chunk = first_chunk; chunk < end_chunk; ++chunk) sum.add_chunk(chunk);
      sum.add_places(end_chunk * kChunkPlaces, run.end);
    }
    sum.apply(run.node, rate);
  }
}

template <int kSlices>
void launch_for_width(const TileJob& job, const Queue& queue) {
  const std::uint32_t slots = job.plan.step_slots();
  simt::launch(sum_chunks_kernel<kSlices>,
               {ceil_div(slots / kChunkPlaces, kUpdateWarps), kUpdateThreads}, queue.stream, job);
  const std::uint32_t blocks = lesser(ceil_div(job.plan.step_runs, kUpdateWarps),
                                      queue.multiprocessors * queue.policy.update_blocks);
  simt::launch(apply_runs_kernel<kSlices>, {blocks, kUpdateThreads}, queue.stream, job);
}

}  // namespace

void launch_tile_update(const TileJob& job, const Queue& queue) {
  with_slices(kernel_stride(job.step.shape, job.step.layout),
              [&]<int kSlices>() { launch_for_width<kSlices>(job, queue); });
}

}  // namespace advgpu::kernels::cuda
