#pragma once

#include <memory>

#include "host/src/plans/round_state.hpp"
#include "kernels/tiles.hpp"

namespace advgpu {

/// Takes a round of steps over tiles. Its calls allocate nothing, and can be recorded.
class TileStepper {
 public:
  /// It borrows `losses`, to which each step's first tiles add theirs. Without an `engine` for the
  /// round, it makes the back end's own.
  TileStepper(kernels::Arena arena, const kernels::TileRound& round, kernels::TileWeights weights,
              const kernels::Buffer<kernels::LossSum>& losses,
              std::unique_ptr<kernels::TileEngine> engine = nullptr)
      : shape_(round.shape),
        weights_(weights),
        losses_(losses),
        round_state_(arena),
        engine_(engine ? std::move(engine) : arena.backend().tiles().engine(arena, round)) {}

  ResidentRoundState& round_state() { return round_state_; }

  /// Sorts a round's tiles, which it borrows. This reads no table, so it can be done early.
  void sort(const kernels::Node* tiles) const { engine_->plan(tiles); }

  /// `step` gives the tables, the outputs and the optimiser. The plan supplies the rest.
  void run(kernels::TileStep step) const {
    step.shape = shape_;
    step.weights = weights_;
    step.round_state = round_state_.get();
    step.losses = losses_.data();
    step.measured_tiles = static_cast<std::uint32_t>(losses_.size());
    engine_->run(step);
  }

 private:
  kernels::TableShape shape_;
  kernels::TileWeights weights_;
  const kernels::Buffer<kernels::LossSum>& losses_;
  ResidentRoundState round_state_;
  std::unique_ptr<kernels::TileEngine> engine_;
};

}  // namespace advgpu
