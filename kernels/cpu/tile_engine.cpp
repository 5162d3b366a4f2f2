#include <bit>
#include <numeric>

#include "kernels/buffer.hpp"
#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/cpu/tile_plan.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::kernels::cpu {
namespace {

/// Assigns places to the slots of one step, a node at a time.
class PlaceAssigner {
 public:
  /// A row with fewer than `least_listed` gradients is updated in place.
  PlaceAssigner(SlotPlan* slots, RowRun* runs, std::uint32_t least_listed)
      : slots_(slots), runs_(runs), least_listed_(least_listed) {}

  /// `occurrences` are the node's slots, ascending.
  void add(Node node, std::span<const std::uint32_t> occurrences) {
    const Sides<std::uint32_t> counts = merge_visits(occurrences);
    Sides<std::uint32_t> next{reserve(node, Side::target, counts.target),
                              reserve(node, Side::context, counts.context)};
    for (const std::uint32_t slot : occurrences) {
      if (slots_[slot].first_visit != slot % kTileSlots) continue;
      slots_[slot].place = next;
      next.target += counts.target > 1 && slot % kTileSlots < kTileWalk ? 1 : 0;
      ++next.context;
    }
  }

  std::uint32_t run_count() const { return run_count_; }

 private:
  Sides<std::uint32_t> merge_visits(std::span<const std::uint32_t> occurrences) {
    Sides<std::uint32_t> counts;
    std::uint32_t first = kMasked;
    for (const std::uint32_t slot : occurrences) {
      const bool in_walk = slot % kTileSlots < kTileWalk;
      const bool fresh = !in_walk || slot / kTileSlots != first / kTileSlots;
      first = fresh ? slot : first;
      slots_[slot].first_visit = first % kTileSlots;
      counts.target += fresh && in_walk ? 1 : 0;
      counts.context += fresh ? 1 : 0;
    }
    return counts;
  }

  std::uint32_t reserve(Node node, Side side, std::uint32_t count) {
    if (count < least_listed_) return SlotPlan::kInPlace;
    runs_[run_count_++] = {node, side, places_, count};
    places_ += count;
    return places_ - count;
  }

  SlotPlan* slots_;
  RowRun* runs_;
  std::uint32_t least_listed_;
  std::uint32_t run_count_ = 0;
  std::uint32_t places_ = 0;
};

class CpuTileEngine final : public TileEngine {
 public:
  CpuTileEngine(Arena arena, const TileRound& round, int threads)
      : round_(round),
        threads_(threads),
        planners_(std::min<int>(threads, static_cast<int>(round.steps))),
        slot_numbers_(arena, round.step_slots()),
        sort_space_(arena, round.step_slots() * kSortWords * planners_),
        slots_(arena, round.slots()),
        runs_(arena, round.steps * most_step_runs()),
        run_counts_(arena, round.steps),
        gradients_(arena, round.shape.offset(round.step_tiles * kTileRows)),
        scratch_(arena, round.shape.offset(threads * kScratchRows)),
        plans_(arena.allocates() ? round.steps : 0) {
    if (!arena.allocates()) return;
    std::iota(slot_numbers_.data(), slot_numbers_.data() + slot_numbers_.size(), 0);
  }

  void plan(const Node* tiles) override {
    tiles_ = tiles;
    share_ranges(round_.steps, 1, planners_,
                 [&](std::size_t step, std::size_t /*end*/, std::size_t planner) {
                   plan_step(static_cast<std::uint32_t>(step),
                             sort_space_.data() + round_.step_slots() * kSortWords * planner);
                 });
  }

  void find_gradients(const TileStep& step) override {
    StepPlan plan{.tiles = tiles_of(step.index), .slots = slots_of(step.index)};
    run_tile_steps(step, {&plan, 1}, gradients_.data(), scratch_.data(), threads_);
  }

  void apply(const TileStep& step) override {
    StepPlan plan{.runs = runs_of(step.index)};
    run_tile_steps(step, {&plan, 1}, gradients_.data(), scratch_.data(), threads_);
  }

  // A step is too short to wake the team for, so one job takes them all.
  void run(TileStep step) override {
    for (std::uint32_t index = 0; index < round_.steps; ++index) {
      // A phase serves only once, so each is made anew.
      new (&plans_[index]) StepPlan{tiles_of(index), slots_of(index), runs_of(index)};
    }
    step.index = 0;
    run_tile_steps(step, plans_, gradients_.data(), scratch_.data(), threads_);
  }

  std::uint32_t steps() const override { return round_.steps; }

  std::vector<Node> listed_nodes(std::uint32_t step) const override {
    std::vector<Node> nodes;
    for (const RowRun& run : runs_of(step)) {
      if (run.side == Side::context) nodes.push_back(run.node);
    }
    return nodes;
  }

 private:
  static constexpr std::uint64_t kSortWords = 4;

  std::uint32_t least_listed() const { return round_.fused ? 2 : 1; }
  std::uint64_t most_step_runs() const {
    return std::uint64_t{round_.step_tiles} * kTileRows / least_listed();
  }

  std::span<const Node> tiles_of(std::uint32_t step) const {
    return {tiles_ + step * round_.step_slots(), round_.step_slots()};
  }
  SlotPlan* slots_of(std::uint32_t step) const {
    return slots_.data() + step * round_.step_slots();
  }
  std::span<const RowRun> runs_of(std::uint32_t step) const {
    return {runs_.data() + step * most_step_runs(), run_counts_.data()[step]};
  }

  void plan_step(std::uint32_t step, std::uint32_t* space) {
    const std::uint64_t count = round_.step_slots();
    std::uint32_t* const nodes = space;
    std::uint32_t* const order = space + count;
    // In this many bits kMasked still sorts after every node.
    const int key_bits = static_cast<int>(std::bit_width(round_.shape.nodes));
    radix_sort({tiles_ + step * count, slot_numbers_.data(), nodes, order, count, key_bits,
                space + 2 * count});

    PlaceAssigner places(slots_of(step), runs_.data() + step * most_step_runs(), least_listed());
    for (std::uint64_t begin = 0, end = 0; begin < count && nodes[begin] != kMasked; begin = end) {
      while (end < count && nodes[end] == nodes[begin]) ++end;
      places.add(nodes[begin], {order + begin, order + end});
    }
    run_counts_.data()[step] = places.run_count();
  }

  TileRound round_;
  int threads_;
  int planners_;
  const Node* tiles_ = nullptr;
  Buffer<std::uint32_t> slot_numbers_;
  Buffer<std::uint32_t> sort_space_;
  Buffer<SlotPlan> slots_;
  Buffer<RowRun> runs_;
  Buffer<std::uint32_t> run_counts_;
  Buffer<float> gradients_;
  Buffer<float> scratch_;
  std::vector<StepPlan> plans_;
};

}  // namespace

std::unique_ptr<TileEngine> make_tile_engine(Arena arena, const TileRound& round, int threads) {
  return std::make_unique<CpuTileEngine>(arena, round, threads);
}

}  // namespace advgpu::kernels::cpu
