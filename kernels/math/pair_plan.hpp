// Groups a round of pair batches by row, so that each row's gradient has one owner and one order.
//
// A pair is a row of 2 + K nodes: target, context, negatives. It makes 1 + K terms of the loss,
// and each term has two ends. A step lists its target ends, then its context ends, and a stable
// sort by node gives each its "place". A row's first place is its index in the step's workspace.
#pragma once

#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

struct alignas(16) TermEnd {
  static constexpr std::uint32_t kPositive = 1U << 31;
  static constexpr std::uint32_t kAtTarget = 1U << 30;

  Node other;
  std::uint32_t other_row_and_flags;
  float scale;             ///< On the perturbation: the pair's own for a positive, and else 1.
  std::uint32_t run_size;  ///< At a row's first place, how many it has. Else 0.

  ADVGPU_INLINE std::uint32_t other_row() const { return other_row_and_flags & (kAtTarget - 1); }
  ADVGPU_INLINE float label() const { return (other_row_and_flags & kPositive) != 0 ? 1 : 0; }
  ADVGPU_INLINE bool at_target() const { return (other_row_and_flags & kAtTarget) != 0; }
};

struct PairPlan {
  std::uint32_t step_pairs = 0;
  std::uint32_t negatives = 0;
  std::uint32_t steps = 0;
  bool one_table = false;  ///< Whether a node's target and context are the same row.
  int node_bits = 0;       ///< Enough that kMasked sorts after every node.

  std::uint32_t* keys = nullptr;  ///< By place: the segment's number, above the node.
  TermEnd* ends = nullptr;        ///< By place.

  ADVGPU_INLINE std::uint32_t step_terms() const { return step_pairs * (1 + negatives); }
  ADVGPU_INLINE std::uint32_t step_ends() const { return 2 * step_terms(); }
  ADVGPU_INLINE std::uint32_t round_ends() const { return steps * step_ends(); }
  /// The ends that are sorted together: those of one table in one step.
  ADVGPU_INLINE std::uint32_t segment() const { return one_table ? step_ends() : step_terms(); }
  ADVGPU_INLINE std::uint32_t node_mask() const { return (1U << node_bits) - 1; }
};

/// For each term of a round: its two ends' sort keys, and their numbers within the step.
struct WriteEndKeys {
  PairPlan plan;
  const Node* pairs;
  std::uint32_t* keys;
  std::uint32_t* numbers;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto round_term = static_cast<std::uint32_t>(index);
    const std::uint32_t pair = round_term / (1 + plan.negatives);
    const std::uint32_t step = pair / plan.step_pairs;
    const Node target = pairs[std::uint64_t{pair} * (2 + plan.negatives)];
    const Node context = pairs[index + pair + 1];
    const Node mask = target == kMasked || context == kMasked ? kMasked : 0;
    for (std::uint32_t side = 0; side < 2; ++side) {
      const std::uint32_t end = round_term + (step + side) * plan.step_terms();
      const std::uint32_t segment = plan.one_table ? step : 2 * step + side;
      keys[end] =
          segment << plan.node_bits | (((side == 0 ? target : context) | mask) & plan.node_mask());
      numbers[end] = end - step * plan.step_ends();
    }
  }
};

/// For each place of a round: which row its end belongs to.
struct FindEndRows {
  PairPlan plan;
  const std::uint32_t* order;
  std::uint32_t* rows;  ///< By end.

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto place = static_cast<std::uint32_t>(index);
    const std::uint32_t key = plan.keys[place];
    std::uint32_t reach = 1;
    while (reach <= place && plan.keys[place - reach] == key) reach *= 2;
    const std::uint64_t first =
        lower_bound(plan.keys, reach <= place ? place - reach + 1 : 0, place - reach / 2, key);
    const std::uint32_t step_first = place - place % plan.step_ends();
    rows[step_first + order[place]] = static_cast<std::uint32_t>(first) - step_first;
  }
};

/// For each place of a round: what its row needs to know of the term.
struct GatherEnds {
  PairPlan plan;
  const std::uint32_t* unsorted_keys;
  const std::uint32_t* order;
  const std::uint32_t* rows;
  const float* scales;  ///< By pair. Null for all 1.

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const auto place = static_cast<std::uint32_t>(index);
    const std::uint32_t step = place / plan.step_ends();
    const std::uint32_t step_first = step * plan.step_ends();
    const std::uint32_t end = order[place];
    const bool at_target = end < plan.step_terms();
    const std::uint32_t term = at_target ? end : end - plan.step_terms();
    const std::uint32_t other = step_first + (at_target ? end + plan.step_terms() : term);
    const bool positive = term % (1 + plan.negatives) == 0;
    const std::uint32_t pair = step * plan.step_pairs + term / (1 + plan.negatives);

    const std::uint32_t key = plan.keys[place];
    const bool present = (key & plan.node_mask()) != plan.node_mask();
    const bool begins = present && rows[step_first + end] == place - step_first;
    plan.ends[place] = {
        unsorted_keys[other] & plan.node_mask(),
        rows[other] | (positive ? TermEnd::kPositive : 0) | (at_target ? TermEnd::kAtTarget : 0),
        present && positive && scales != nullptr ? scales[pair] : 1,
        begins ? run_end(plan.keys, place, plan.round_ends()) - place : 0};
  }
};

}  // namespace advgpu::kernels
