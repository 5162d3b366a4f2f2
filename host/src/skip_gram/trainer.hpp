#pragma once

#include <algorithm>
#include <functional>
#include <memory>

#include "host/src/run/state.hpp"
#include "host/src/skip_gram/settings.hpp"
#include "host/src/skip_gram/skip_gram_tables.hpp"

namespace advgpu {

/// One way to take an epoch's steps. A round is several steps, replayed from one recording.
class Trainer {
 public:
  virtual ~Trainer() = default;

  virtual std::uint64_t epoch_steps() const = 0;

  /// About how many steps would take as long as the search that begins the first adversarial epoch.
  virtual double search_steps() const { return 0; }

  /// Returns the epoch's radius. It is not called for an epoch that is resumed part way. A search
  /// calls `report` with its share done, which may throw; it then begins again on resuming.
  virtual float begin_epoch(const std::vector<EpochReport>& history,
                            const std::function<void(double)>& report) = 0;

  /// Queues a round from `step` of that round state's epoch on, and returns the step after its
  /// last.
  virtual std::uint64_t run_round(kernels::RoundState round_state, std::uint64_t step) = 0;

  /// Returns the loss of a sample of the epoch. Waits.
  virtual Loss epoch_loss() = 0;

  virtual void list_state(StateList& state) = 0;
};

/// Each borrows its arguments.
std::unique_ptr<Trainer> make_tile_trainer(ResidentGraph& graph, const Settings& settings,
                                           SkipGramTables& tables);
std::unique_ptr<Trainer> make_pair_trainer(ResidentGraph& graph, const Settings& settings,
                                           SkipGramTables& tables);

/// Returns the tiles of one step, which are none on pairs.
std::uint32_t tiles_in_step(const Settings& settings, std::uint32_t nodes);

/// Returns the steps in a round: at most `wanted` and `limit`, and evened out so that the last
/// round is not mostly padding. A counted round is the longest that any graph of its size could
/// get.
inline std::uint32_t round_steps(kernels::Arena arena, std::uint64_t steps, std::uint64_t wanted,
                                 std::uint64_t limit) {
  constexpr std::uint64_t kLongestRecording = 1024;
  const std::uint64_t most =
      std::clamp<std::uint64_t>(std::min(wanted, limit), 1, kLongestRecording);
  if (!arena.allocates())
    return static_cast<std::uint32_t>(std::min(std::min(steps, most) + 1, limit));
  return static_cast<std::uint32_t>(kernels::ceil_div(steps, kernels::ceil_div(steps, most)));
}

}  // namespace advgpu
