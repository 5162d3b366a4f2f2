// The kernels of a step over tiles.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "kernels/arena.hpp"
#include "kernels/math/tile.hpp"

namespace advgpu::kernels {

/// A round is several steps whose samples are drawn and sorted together.
struct TileRound {
  TableShape shape;
  std::uint32_t step_tiles = 0;
  std::uint32_t steps = 0;  ///< steps * (nodes + 1) is at most 2^32, so a sort key fits.
  /// Whether a tile updates the rows that no other tile of its step has, which is the fast path.
  /// Otherwise every gradient waits in the engine's buffer, and only apply() changes a table.
  bool fused = true;

  std::uint64_t step_slots() const { return std::uint64_t{step_tiles} * kTileSlots; }
  std::uint64_t tiles() const { return std::uint64_t{step_tiles} * steps; }
  std::uint64_t slots() const { return step_slots() * steps; }
};

/// Takes the steps of a round in three parts, and owns their workspace.
class TileEngine {
 public:
  virtual ~TileEngine() = default;

  /// Lists each step's distinct rows, and fixes the order in which each one's gradients will be
  /// summed. It borrows `tiles`.
  virtual void plan(const Node* tiles) = 0;
  /// Finds the gradients of step `step.index` from `step.tables`, and keeps each tile's apart.
  virtual void find_gradients(const TileStep& step) = 0;
  /// Sums those gradients for each listed row, and updates that row of `step.outputs`.
  virtual void apply(const TileStep& step) = 0;
  /// Does both for every step of the round.
  virtual void run(TileStep step) {
    for (step.index = 0; step.index != steps(); ++step.index) {
      find_gradients(step);
      apply(step);
    }
  }

  virtual std::uint32_t steps() const = 0;
  /// Returns the nodes of a step's listed rows, ascending. Waits.
  virtual std::vector<Node> listed_nodes(std::uint32_t step) const = 0;
};

using TileOp = std::variant<DrawTileNegatives>;

class TileKernels : public Family<TileOp> {
 public:
  virtual std::unique_ptr<TileEngine> engine(Arena arena, const TileRound& round) = 0;
};

}  // namespace advgpu::kernels
