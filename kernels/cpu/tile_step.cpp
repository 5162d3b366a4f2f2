// A step over tiles on the CPU: each thread takes whole tiles, then whole rows to update.
#include <bit>
#include <cmath>

#include "kernels/cpu/row_queue.hpp"
#include "kernels/cpu/tile_layout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tile_step.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/blocks-inl.hpp"
#include "kernels/cpu/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

template <class D>
HWY_INLINE void apply_gradient(D d, const TileStep& step, Side side, Node node,
                               const float* gradient) {
  const std::size_t stride = step.shape.stride();
  const float size = step.take_step_size(side, node, dot(d, gradient, gradient, stride));
  add_scaled(d, step.outputs[side] + step.row_offset(node), size, gradient, step.row_width());
}

/// One thread's state for the tiles of a round.
template <class D>
class TileWorker {
 public:
  TileWorker(const TileStep& step, float* gradients, float* scratch)
      : step_(step),
        stride_(step.shape.stride()),
        width_(step.row_width()),
        gradients_(gradients),
        scratch_(scratch),
        places_(spare_row()),
        next_rows_(spare_row()) {}

  void run(const StepPlan& plan, std::size_t index) {
    tile_ = plan.tiles.data() + index * kTileSlots;
    slots_ = plan.slots + index * kTileSlots;
    if (std::all_of(tile_, tile_ + kTileSlots, [](Node node) { return node == kMasked; })) return;
    layout_.build(tile_, slots_, step_.weights);
    places_.clear();
    find_rows(Side::target, layout_.targets, targets_);
    find_rows(Side::context, layout_.contexts, contexts_);
    places_.close();
    next_rows_.clear();
    // Even past the end of its share, the next tile is most often this thread's.
    if ((index + 1) * kTileSlots < plan.tiles.size()) list_next_rows();
    next_rows_.close();

    score();
    for (const float* row : places_.rest()) claim_row(row, stride_);
    if (index < step_.measured_tiles) step_.losses[index] += loss();
    step_.round_state->lambda != 0 ? find_slopes<true>() : find_slopes<false>();
    sum_gradients();
    for (const float* row : next_rows_.rest()) prefetch_row(row, stride_);
    apply_in_place(Side::target, targets_);
    apply_in_place(Side::context, contexts_);
  }

 private:
  struct Rows {
    const float* values[kTileSlots];
    float* gradients[kTileSlots];
    alignas(64) float norms[kTileSlots];
    alignas(64) float own_factors[kTileSlots];
    int in_place[kTileSlots];  ///< The rows that no other tile has.
    int in_place_count;
  };

  float* spare_row() const { return scratch_ + kTileRows * stride_; }

  /// The products take whole vectors, so they read a row that is not padded from a padded copy.
  const float* read_row(Side side, int number, Node node) const {
    const float* const row = step_.tables[side] + node * width_;
    if (width_ == stride_) return row;
    float* const copy =
        spare_row() + (1 + (side == Side::target ? 0 : kTileWalk) + number) * stride_;
    for (std::size_t i = 0; i < stride_; i += hn::Lanes(D())) {
      hn::StoreU(load_within(D(), row, i, width_), D(), copy + i);
    }
    return copy;
  }

  void find_rows(Side side, int count, Rows& rows) {
    static constexpr float kZeros[kMaxDim] = {};
    float* const own_gradients = scratch_ + (side == Side::target ? 0 : kTileWalk) * stride_;
    int in_place_count = 0;
    for (int i = 0; i < round_up(count, kBlockRows); ++i) {
      const int slot = layout_.slot[i];
      if (slot < 0) {
        rows.values[i] = kZeros;
        rows.gradients[i] = spare_row();
        continue;
      }
      const std::uint32_t place = slots_[slot].place[side];
      const bool in_place = place == SlotPlan::kInPlace;
      // An index, since a branch here would often be mispredicted.
      float* const bases[] = {gradients_, own_gradients};
      const std::size_t numbers[] = {place, static_cast<std::size_t>(in_place_count)};
      rows.values[i] = read_row(side, i, tile_[slot]);
      rows.gradients[i] = bases[in_place] + numbers[in_place] * stride_;
      places_.push_if(!in_place, rows.gradients[i]);
      rows.in_place[in_place_count] = i;
      in_place_count += in_place ? 1 : 0;
    }
    rows.in_place_count = in_place_count;
    if (step_.squares[side] != nullptr) {
      for (const int i : std::span(rows.in_place, in_place_count)) {
        claim_line(step_.squares[side] + tile_[layout_.slot[i]]);
      }
    }
  }

  void list_next_rows() {
    for (const Side side : {Side::target, Side::context}) {
      const std::uint32_t count = side == Side::target ? kTileWalk : kTileSlots;
      for (std::uint32_t slot = 0; slot < count; ++slot) {
        const Node node = tile_[kTileSlots + slot];
        if (node == kMasked) continue;
        next_rows_.push_if(slots_[kTileSlots + slot].first_visit == slot,
                           step_.tables[side] + node * width_);
      }
    }
  }

  /// Takes the others in groups of kOthers, and what is left in one smaller group.
  template <int kOthers>
  HWY_INLINE void score_block(const float* const* four, const float* const* others,
                              float* const* out, int count) {
    for (; count >= kOthers; count -= kOthers, others += kOthers, out += kOthers) {
      const float* const place = *places_.take(1);
      dot_four_rows<kOthers>(D(), four, others, out, stride_,
                             [place](std::size_t column) HWY_ATTR { claim_line(place + column); });
    }
    if constexpr (kOthers > 1) score_block<kOthers - 1>(four, others, out, count);
  }

  /// Finds the norms too, each just after the products have brought its row into the cache.
  HWY_NOINLINE void score() {
    for (Rows* rows : {&targets_, &contexts_}) std::ranges::fill(rows->norms, 0.0F);
    for (int panel = 0; panel < layout_.panels(); ++panel) {
      const float* others[kTileSlots];
      float* out[kTileSlots];
      int count = 0;
      for (auto left = partners_of(panel); left != 0; left &= left - 1) {
        others[count] = contexts_.values[std::countr_zero(left)];
        out[count++] = &scores_[panel][std::countr_zero(left) * kBlockRows];
      }
      score_block<kDotWidth>(targets_.values + panel * kBlockRows, others, out, count);
      square_block(targets_, panel * kBlockRows);
      square_block(contexts_, panel * kBlockRows);
    }
    for (int first = layout_.first_negative; first < layout_.contexts; first += kBlockRows) {
      square_block(contexts_, first);
    }
    for (Rows* rows : {&targets_, &contexts_}) {
#pragma omp simd
      for (float& norm : rows->norms) norm = std::sqrt(norm);
    }
  }

  void square_block(Rows& rows, int first) {
    if (step_.round_state->lambda == 0) return;
    square_four_rows(D(), rows.values + first, rows.norms + first, stride_);
  }

  std::uint64_t partners_of(int panel) const {
    return layout_.partners[panel] | layout_.negative_mask();
  }

  /// Calls visit(place in the panel, its adversary) for each block of contexts that has a pair.
  template <typename Visit>
  HWY_INLINE void for_blocks(int panel, Visit visit) const {
    const float radius = step_.round_state->radius;
    const float lambda = step_.round_state->lambda;
    for (auto left = block_starts(partners_of(panel)); left != 0; left &= left - 1) {
      const int context = std::countr_zero(left);
      visit(context * kBlockRows, TileAdversary(radius, lambda, context < layout_.first_negative));
    }
  }

  /// The norms of the rows, laid out as the pairs of a block and of a panel are.
  struct PairNorms {
    alignas(64) float target[kTilePanels][kBlockPairs];
    alignas(64) Panel context;
  };

  HWY_INLINE PairNorms pair_norms() const {
    PairNorms norms;
    for (int panel = 0; panel < kTilePanels; ++panel) {
      for (int copy = 0; copy < kBlockPairs; copy += kBlockRows) {
        std::copy_n(targets_.norms + panel * kBlockRows, kBlockRows, norms.target[panel] + copy);
      }
    }
    for (int b = 0; b < kTileSlots; ++b) {
      std::fill_n(norms.context + b * kBlockRows, kBlockRows, contexts_.norms[b]);
    }
    return norms;
  }

  LossSum loss() const {
    const PairNorms norms = pair_norms();
    float sums[3][kBlockPairs] = {};
    for (int panel = 0; panel < layout_.panels(); ++panel) {
      for_blocks(panel, [&](int first, TileAdversary pair) HWY_ATTR {
#pragma omp simd
        for (int i = 0; i < kBlockPairs; ++i) {
          const auto [clean, adversarial, pairs] = pair.loss(
              scores_[panel][first + i], norms.target[panel][i] * norms.context[first + i],
              layout_.weights[panel][first + i]);
          sums[0][i] += clean;
          sums[1][i] += adversarial;
          sums[2][i] += pairs;
        }
      });
    }
    LossSum total;
    for (int i = 0; i < kBlockPairs; ++i) total += {sums[0][i], sums[1][i], sums[2][i]};
    return total;
  }

  // Replaces each weight by its pair's slope. A score that was skipped has weight 0.
  template <bool kAdversarial>
  HWY_NOINLINE void find_slopes() {
    const PairNorms norms = pair_norms();
    alignas(64) Panel context_sums = {};
    for (int panel = 0; panel < layout_.panels(); ++panel) {
      float* const weights = layout_.weights[panel];
      const float* const scores = scores_[panel];
      const float* const target_norms = norms.target[panel];
      alignas(64) float target_sums[kBlockPairs] = {};
      for_blocks(panel, [&](int first, TileAdversary pair) HWY_ATTR {
#pragma omp simd
        for (int i = 0; i < kBlockPairs; ++i) {
          const int at = first + i;
          if constexpr (kAdversarial) {
            const PairSlopes slopes =
                pair.slopes(scores[at], target_norms[i] * norms.context[at], weights[at]);
            weights[at] = slopes.along_other;
            target_sums[i] += slopes.along_own * norms.context[at];
            context_sums[at] += slopes.along_own * target_norms[i];
          } else {
            weights[at] = pair.clean_slope(scores[at], weights[at]);
          }
        }
      });
#pragma omp simd
      for (int i = 0; i < kBlockRows; ++i) {
        const float* const sums = target_sums + i;
        targets_.own_factors[panel * kBlockRows + i] = (sums[0] + sums[4]) + (sums[8] + sums[12]);
      }
    }
#pragma omp simd
    for (int i = 0; i < kTileSlots; ++i) {
      const float* const sums = context_sums + std::ptrdiff_t{i} * kBlockRows;
      targets_.own_factors[i] *= inverse_or_zero(targets_.norms[i]);
      contexts_.own_factors[i] =
          ((sums[0] + sums[1]) + (sums[2] + sums[3])) * inverse_or_zero(contexts_.norms[i]);
    }
  }

  template <Side kSide>
  HWY_NOINLINE void sum_block(int first, std::uint64_t partners) {
    constexpr bool kTarget = kSide == Side::target;
    const Rows& own = kTarget ? targets_ : contexts_;
    SumTerm terms[kTileSlots];
    int count = 0;
    for (; partners != 0; partners &= partners - 1) {
      const int other = std::countr_zero(partners);
      terms[count++] = kTarget ? SumTerm{contexts_.values[other], &layout_.weight(first, other)}
                               : SumTerm{targets_.values[other], &layout_.weight(other, first)};
    }
    const FourSums job{own.values + first,
                       own.own_factors + first,
                       terms,
                       count,
                       own.gradients + first,
                       next_rows_.take(ceil_div(count, kTermsPerPrefetch))};
    sum_four_rows<(kTarget ? 1 : kBlockRows)>(D(), job, stride_);
  }

  // One side at a time, so that the other side's rows stay in the first-level cache.
  void sum_gradients() {
    for (int panel = 0; panel < layout_.panels(); ++panel) {
      sum_block<Side::target>(panel * kBlockRows, partners_of(panel));
    }
    for (int first = 0; first < layout_.contexts; first += kBlockRows) {
      sum_block<Side::context>(first, first < layout_.first_negative
                                          ? layout_.partners[first / kBlockRows]
                                          : layout_.target_mask());
    }
  }

  void apply_in_place(Side side, const Rows& rows) {
    for (const int i : std::span(rows.in_place, rows.in_place_count)) {
      apply_gradient(D(), step_, side, tile_[layout_.slot[i]], rows.gradients[i]);
    }
  }

  const TileStep& step_;
  std::size_t stride_;
  std::size_t width_;
  float* gradients_;
  float* scratch_;
  const Node* tile_ = nullptr;
  const SlotPlan* slots_ = nullptr;
  /// Where this tile's listed gradients will be written.
  RowQueue<kTileRows, 1> places_;
  /// What the next tile will read.
  RowQueue<kTileRows, ceil_div(kTileSlots, kTermsPerPrefetch)> next_rows_;
  TileLayout layout_;
  Rows targets_;
  Rows contexts_;
  alignas(64) Panel scores_[kTilePanels] = {};
};

/// It sums in the thread's own row, since another core may hold the gradients.
template <class D>
void apply_runs(D d, const TileStep& step, std::span<const RowRun> runs,
                const std::uint32_t* rows_of_places, const float* gradients, float* sum) {
  constexpr std::size_t kRunsAhead = 4;
  constexpr std::size_t kRowsAhead = 8;
  constexpr float kOne = 1;
  const std::size_t stride = step.shape.stride();
  const std::size_t last = runs.back().begin + runs.back().count - 1;
  std::size_t fetched = runs.front().begin + kRowsAhead;
  const auto row_of = [&](std::size_t place) HWY_ATTR {
    return rows_of_places != nullptr ? rows_of_places[place] : place;
  };
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const RowRun& ahead = runs[std::min(index + kRunsAhead, runs.size() - 1)];
    claim_row(step.outputs[ahead.side] + step.row_offset(ahead.node), stride);
    const RowRun& run = runs[index];
    const auto place = [&](std::size_t k) HWY_ATTR {
      if (fetched <= std::min(run.begin + k + kRowsAhead, last)) {
        prefetch_row(gradients + row_of(fetched++) * stride, stride);
      }
      return row_of(run.begin + k);
    };
    const BlockProduct ones_times_rows{
        .left = &kOne, .right = gradients, .right_pitch = stride, .out = sum, .depth = run.count};
    if (run.count > 1) multiply_rows<1, 8>(d, ones_times_rows, 0, 0, stride, place);
    apply_gradient(d, step, run.side, run.node,
                   run.count > 1 ? sum : gradients + place(0) * stride);
  }
}

template <class D>
void run_team_member(TileStep step, std::span<StepPlan> plans, float* gradients, float* scratch,
                     TeamMember member) {
  const std::size_t stride = step.shape.stride();
  float* const own_scratch = scratch + stride * kScratchRows * member.index;
  TileWorker<D> worker(step, gradients, own_scratch);
  for (StepPlan& plan : plans) {
    const std::size_t tiles = plan.tiles.size() / kTileSlots;
    plan.tile_phase.share(tiles, 1, member, [&](std::size_t begin, std::size_t end) HWY_ATTR {
      for (std::size_t tile = begin; tile < end; ++tile) worker.run(plan, tile);
    });
    plan.run_phase.share(plan.runs.size(), 32, member,
                         [&](std::size_t begin, std::size_t end) HWY_ATTR {
                           apply_runs(D(), step, plan.runs.subspan(begin, end - begin),
                                      plan.rows_of_places, gradients, own_scratch);
                         });
    ++step.index;
  }
}

void tile_steps_member(const TileStep& step, std::span<StepPlan> plans, float* gradients,
                       float* scratch, TeamMember member) {
  if (fits_wide(step.shape.stride())) {
    return run_team_member<Wide>(step, plans, gradients, scratch, member);
  }
  run_team_member<Narrow>(step, plans, gradients, scratch, member);
}

}  // namespace
}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::kernels::cpu {

HWY_EXPORT(tile_steps_member);

void run_tile_steps(const TileStep& step, std::span<StepPlan> plans, float* gradients,
                    float* scratch, int threads) {
  run_team(threads, [&](TeamMember member) {
    HWY_DYNAMIC_DISPATCH(tile_steps_member)(step, plans, gradients, scratch, member);
  });
}

}  // namespace advgpu::kernels::cpu
#endif
