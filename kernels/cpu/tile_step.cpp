// A step over tiles on the CPU: each thread takes whole tiles, then whole rows to update.
#include <bit>
#include <cmath>

#include "kernels/cpu/tile_layout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tile_step.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

template <class D>
HWY_INLINE void apply_gradient(D d, const TileStep& step, Side side, Node node,
                               const float* gradient) {
  const std::size_t stride = step.shape.stride();
  const float size = step.take_step_size(side, node, dot(d, gradient, gradient, stride));
  add_scaled(d, step.outputs[side] + step.shape.offset(node), size, gradient, stride);
}

/// One thread's state for the tiles of a round.
template <class D>
class TileWorker {
 public:
  TileWorker(const TileStep& step, float* gradients, float* scratch)
      : step_(step), stride_(step.shape.stride()), gradients_(gradients), scratch_(scratch) {}

  void run(const StepPlan& plan, std::size_t index, bool next_follows) {
    tile_ = plan.tiles.data() + index * kTileSlots;
    slots_ = plan.slots + index * kTileSlots;
    if (std::all_of(tile_, tile_ + kTileSlots, [](Node node) { return node == kMasked; })) return;
    layout_.build(tile_, slots_, step_.weights);
    next_prefetch_ = next_follows ? 0 : kTileRows;
    next_claim_ = 0;
    find_rows(Side::target, layout_.targets, targets_);
    find_rows(Side::context, layout_.contexts, contexts_);
    score();
    if (index < step_.measured_tiles) step_.losses[index] += loss();
    step_.round_state->lambda != 0 ? find_slopes<true>() : find_slopes<false>();
    sum_gradients();
    while (next_prefetch_ < kTileRows) prefetch_next_row();  // Short rows leave some.
    apply_in_place(Side::target, layout_.targets, targets_);
    apply_in_place(Side::context, layout_.contexts, contexts_);
  }

 private:
  static constexpr int kGroup = 8;  // Targets whose slopes are found at once.

  struct Rows {
    const float* values[kTileSlots];
    float* gradients[kTileSlots];
    alignas(64) float norms[kTileSlots];
    alignas(64) float own_factors[kTileSlots];
  };

  void find_rows(Side side, int count, Rows& rows) {
    static constexpr float kZeros[kMaxDim] = {};
    const bool needs_norms = step_.round_state->lambda != 0;
    for (int i = 0; i < round_up(count, kBlockRows); ++i) {
      const int slot = layout_.slot[i];
      if (slot < 0) {
        rows.values[i] = kZeros;
        rows.gradients[i] = scratch_ + kTileRows * stride_;
        continue;
      }
      const std::uint32_t place = slots_[slot].place[side];
      rows.values[i] = step_.tables[side] + step_.shape.offset(tile_[slot]);
      rows.gradients[i] = place == SlotPlan::kInPlace
                              ? scratch_ + (side == Side::target ? i : kTileWalk + i) * stride_
                              : gradients_ + place * stride_;
    }
    std::fill_n(rows.norms, kTileSlots, 0.0F);
    std::fill_n(rows.own_factors, kTileSlots, 0.0F);
    if (!needs_norms) return;
    for (int i = 0; i < count; i += kBlockRows) {
      square_four_rows(D(), rows.values + i, rows.norms + i, stride_);
    }
#pragma omp simd
    for (float& norm : rows.norms) norm = std::sqrt(norm);
  }

  // The next tile's rows are fetched a few at a time, while the products hide their latency.
  void prefetch_next_row() {
    if (next_prefetch_ == kTileRows) return;
    const int row = next_prefetch_++;
    const Side side = row < kTileWalk ? Side::target : Side::context;
    const Node node = tile_[kTileSlots + (row < kTileWalk ? row : row - kTileWalk)];
    if (node != kMasked) prefetch_row(step_.tables[side] + step_.shape.offset(node), stride_);
  }

  // So are the places that its gradients will be written to.
  void claim_next_gradient() {
    const int row = next_claim_++;
    if (row < layout_.targets) return claim_row(targets_.gradients[row], stride_);
    if (const int context = row - layout_.targets; context < layout_.contexts) {
      claim_row(contexts_.gradients[context], stride_);
    }
  }

  void score() {
    for (int first = 0; first < layout_.targets; first += kBlockRows) {
      const float* others[kTileSlots];
      float* out[kTileSlots];
      int count = 0;
      for (auto left = layout_.block_partners(first) | layout_.negative_mask(); left != 0;
           left &= left - 1) {
        others[count] = contexts_.values[std::countr_zero(left)];
        out[count++] = &scores_[std::countr_zero(left)][first];
      }
      const float* const* four = targets_.values + first;
      int done = 0;
      for (; done + 3 <= count; done += 3) {
        claim_next_gradient();
        dot_four_rows<3>(D(), four, others + done, out + done, stride_);
      }
      if (count - done == 2) dot_four_rows<2>(D(), four, others + done, out + done, stride_);
      if (count - done == 1) dot_four_rows<1>(D(), four, others + done, out + done, stride_);
    }
  }

  TileAdversary adversary(int context) const {
    return {step_.round_state->radius, step_.round_state->lambda, context < layout_.first_negative};
  }

  std::uint64_t partners_of(int context) const {
    return context < layout_.first_negative ? layout_.partners[context] : layout_.target_mask();
  }

  LossSum loss() const {
    float clean = 0;
    float adversarial = 0;
    float pairs = 0;
    for (int b = 0; b < layout_.contexts; ++b) {
      const TileAdversary pair = adversary(b);
#pragma omp simd reduction(+ : clean, adversarial, pairs)
      for (int a = 0; a < kTileWalk; ++a) {
        const float norms = targets_.norms[a] * contexts_.norms[b];
        const auto [own, perturbed, count] = pair.loss(scores_[b][a], norms, layout_.weights[b][a]);
        clean += own;
        adversarial += perturbed;
        pairs += count;
      }
    }
    return {clean, adversarial, pairs};
  }

  // Replaces each weight by its pair's slope. A score that was skipped has weight 0.
  template <bool kAdversarial>
  void find_slopes() {
    for (int b = 0; b < layout_.contexts; ++b) {
      const std::uint64_t partners = partners_of(b);
      const int begin = std::countr_zero(partners) / kGroup * kGroup;
      const int end = round_up(static_cast<int>(std::bit_width(partners)), kGroup);
      const TileAdversary pair = adversary(b);
      const float context_norm = contexts_.norms[b];
      float* const weights = layout_.weights[b];
      const float* const scores = scores_[b];
      alignas(32) float context_sums[kGroup] = {};
      for (int group = begin; group < end; group += kGroup) {
#pragma omp simd
        for (int i = 0; i < kGroup; ++i) {
          const int a = group + i;
          if constexpr (kAdversarial) {
            const PairSlopes slopes =
                pair.slopes(scores[a], targets_.norms[a] * context_norm, weights[a]);
            weights[a] = slopes.along_other;
            targets_.own_factors[a] += slopes.along_own * context_norm;
            context_sums[i] += slopes.along_own * targets_.norms[a];
          } else {
            weights[a] = pair.clean_slope(scores[a], weights[a]);
          }
        }
      }
      for (const float sum : context_sums) contexts_.own_factors[b] += sum;
    }
    for (Rows* rows : {&targets_, &contexts_}) {
#pragma omp simd
      for (int i = 0; i < kTileSlots; ++i) rows->own_factors[i] *= inverse_or_zero(rows->norms[i]);
    }
  }

  template <Side kSide>
  void sum_block(int first, std::uint64_t partners) {
    constexpr bool kTarget = kSide == Side::target;
    const Rows& own = kTarget ? targets_ : contexts_;
    SumTerm terms[kTileSlots];
    int count = 0;
    for (; partners != 0; partners &= partners - 1) {
      const int other = std::countr_zero(partners);
      terms[count++] = kTarget ? SumTerm{contexts_.values[other], &layout_.weights[other][first]}
                               : SumTerm{targets_.values[other], &layout_.weights[first][other]};
    }
    const FourSums job{own.values + first, own.own_factors + first, terms, count,
                       own.gradients + first};
    sum_four_rows<(kTarget ? 1 : kTileWalk)>(D(), job, stride_,
                                             [this]() HWY_ATTR { prefetch_next_row(); });
  }

  void sum_gradients() {
    for (int first = 0; first < layout_.targets; first += kBlockRows) {
      sum_block<Side::target>(first, layout_.block_partners(first) | layout_.negative_mask());
      sum_block<Side::context>(first, layout_.block_partners(first));
    }
    for (int first = layout_.first_negative; first < layout_.contexts; first += kBlockRows) {
      sum_block<Side::context>(first, layout_.target_mask());
    }
  }

  void apply_in_place(Side side, int count, const Rows& rows) {
    for (int i = 0; i < count; ++i) {
      const int slot = layout_.slot[i];
      if (slot >= 0 && slots_[slot].place[side] == SlotPlan::kInPlace) {
        apply_gradient(D(), step_, side, tile_[slot], rows.gradients[i]);
      }
    }
  }

  const TileStep& step_;
  std::size_t stride_;
  float* gradients_;
  float* scratch_;
  const Node* tile_ = nullptr;
  const SlotPlan* slots_ = nullptr;
  int next_prefetch_ = 0;
  int next_claim_ = 0;
  TileLayout layout_;
  Rows targets_;
  Rows contexts_;
  alignas(64) float scores_[kTileSlots][kTileWalk] = {};
};

/// It sums in the thread's own row, since another core may hold the gradients.
template <class D>
void apply_runs(D d, const TileStep& step, std::span<const RowRun> runs, const float* gradients,
                float* sum) {
  constexpr std::size_t kRunsAhead = 4;
  constexpr std::uint32_t kRowsAhead = 8;
  const std::size_t stride = step.shape.stride();
  const std::uint32_t last = runs.back().begin + runs.back().count - 1;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const RowRun& ahead = runs[std::min(index + kRunsAhead, runs.size() - 1)];
    claim_row(step.outputs[ahead.side] + step.shape.offset(ahead.node), stride);
    const RowRun& run = runs[index];
    for (std::uint32_t place = run.begin; place < run.begin + run.count; ++place) {
      prefetch_row(gradients + std::min(place + kRowsAhead, last) * stride, stride);
      const float* const row = gradients + place * stride;
      if (place == run.begin) {
        for (std::size_t i = 0; i < stride; i += hn::Lanes(d))
          hn::StoreU(hn::LoadU(d, row + i), d, sum + i);
      } else {
        add_scaled(d, sum, 1, row, stride);
      }
    }
    apply_gradient(d, step, run.side, run.node, sum);
  }
}

template <class D>
void run_team_member(TileStep step, std::span<StepPlan> plans, float* gradients, float* scratch,
                     TeamMember member) {
  const std::size_t stride = step.shape.stride();
  float* const own_scratch = scratch + stride * (kTileRows + 1) * member.index;
  TileWorker<D> worker(step, gradients, own_scratch);
  for (StepPlan& plan : plans) {
    const std::size_t tiles = plan.tiles.size() / kTileSlots;
    plan.tile_phase.share(tiles, 1, member, [&](std::size_t begin, std::size_t end) HWY_ATTR {
      for (std::size_t tile = begin; tile < end; ++tile) worker.run(plan, tile, tile + 1 < end);
    });
    plan.run_phase.share(
        plan.runs.size(), 32, member, [&](std::size_t begin, std::size_t end) HWY_ATTR {
          apply_runs(D(), step, plan.runs.subspan(begin, end - begin), gradients, own_scratch);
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
