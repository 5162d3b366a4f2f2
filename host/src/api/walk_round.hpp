#pragma once

#include "advgpu/option_table.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "host/src/plans/round_state.hpp"

namespace advgpu {

inline void require_valid(const WalkLaw& law) {
  check_ranges(SkipGramOptions{.p = law.p, .q = law.q, .restart = law.restart});
}

/// Checks the options, and returns the round that begins with their first walk.
inline kernels::RoundState walk_round(const WalkOptions& options) {
  require_valid(options.law);
  require_range("first_walk", options.first_walk, 0, std::uint64_t{1} << 48);
  return {.epoch = options.epoch, .first_walk = options.first_walk};
}

}  // namespace advgpu
