#pragma once

#include <cstdint>

#include "kernels/math/shuffle.hpp"

namespace advgpu::kernels {

/// All that changes from one round of training to the next: where the round begins, and how strong
/// its adversary is. It lies in the back end's memory, so one recording serves every round.
struct RoundState {
  std::uint32_t epoch = 0;
  std::uint64_t first_walk = 0;  ///< It is counted from the epoch's start.
  std::uint64_t first_step = 0;  ///< It is counted from the run's start.
  float radius = 0;              ///< The perturbation's size.
  float lambda = 0;              ///< The adversarial loss's weight; 0 in a clean epoch.
  std::uint64_t first_pair = 0;  ///< It is counted from the start of a block of walks.
  Shuffle pair_order;            ///< The order of that block's pairs.
  bool walks_at_hand = false;    ///< If set, the walk kernel leaves its output as it is.
};

/// A kernel's argument is captured at its launch, so this needs no copy and no wait.
struct SetRoundState {
  RoundState* round_state;
  RoundState value;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const { *round_state = value; }
};

struct SetAdversary {
  RoundState* round_state;
  float radius;
  float lambda;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const {
    round_state->radius = radius;
    round_state->lambda = lambda;
  }
};

struct CountSteps {
  RoundState* round_state;
  std::uint64_t steps;
  bool from_zero = false;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const {
    round_state->first_step = (from_zero ? 0 : round_state->first_step) + steps;
  }
};

struct PassEpoch {
  RoundState* round_state;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const { ++round_state->epoch; }
};

/// Moves past some walks, and from an epoch's end to the next one's start.
struct PassWalks {
  RoundState* round_state;
  std::uint64_t count;
  std::uint64_t epoch_walks;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const {
    round_state->first_walk += count;
    if (round_state->first_walk < epoch_walks) return;
    round_state->first_walk = 0;
    ++round_state->epoch;
  }
};

}  // namespace advgpu::kernels
