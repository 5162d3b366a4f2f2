// What all plans have in common. docs/kernels.md shows a loop that is made of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "advgpu/context.hpp"
#include "advgpu/export.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/tables.hpp"

namespace advgpu {

/// A plan is a kernel that is sized once and then run many times. Each kernel has one, which is
/// named after its function, and takes the views that the function describes.
///
/// The constructor allocates the workspace, and waits. After that, `run`, `seek` and
/// `set_adversary` only queue work on the context's stream: they allocate nothing and never wait,
/// so they can be captured in a CUDA graph. What changes from run to run, such as the place in the
/// epoch, is kept in the plan's memory, so each replay of a graph goes on from the one before.
///
/// A plan's views are used where they lie. So they must be in memory(), and their rows must have no
/// gaps between them. A wrong shape or place is an InputError at once. A bad node id is skipped as
/// kNoNode is, and is an InputError at the next Context::wait(), or at that plan's loss().
///
/// The context, and the graph if there is one, must outlive the plan.
class ADVGPU_API Plan {
 public:
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// This is the context's memory, unless the CPU has taken this kernel over from a GPU.
  Memory memory() const;

  class State;

 protected:
  explicit Plan(std::unique_ptr<State> state);

  template <typename Own>
  Own& state() const {
    return static_cast<Own&>(*state_);
  }

 private:
  std::unique_ptr<State> state_;
};

/// The size of a plan that takes batches of tiles or pairs.
struct BatchSize {
  std::size_t nodes = 0;  ///< The tables may have up to this many rows.
  std::size_t dim = 0;
  std::size_t batch = 0;  ///< The number of tiles or pairs in a step. A run may have fewer.
  /// A run takes up to this many batches, one after another. They are sorted together, which is
  /// faster than a run for each, and gives the same bytes.
  std::size_t steps = 1;
  std::size_t negatives = 1;  ///< The K of a pair's 2 + K columns. Tiles ignore it.
  /// Without the check, an id that is neither a node nor kNoNode is undefined behaviour.
  bool check_nodes = true;
  bool measure_loss = true;  ///< Without it, the loss is zero, and a run is a little faster.
};

/// A plan whose run finds a skip-gram loss.
class ADVGPU_API SkipGramPlan : public Plan {
 public:
  /// Replaces the options' radius or epsilon, and their lambda, for the runs that follow.
  void set_adversary(float size, float lambda);
  /// Sets the number of steps taken so far. Each run raises it by the number of its batches.
  void seek(std::uint64_t step);

  /// Returns the latest run's loss. It waits, and reports bad ids as Context::wait() does.
  Loss loss() const;
  /// Returns the place in memory() where each run leaves its loss: 1 × 3, in the order of Loss.
  MatrixView<const double> loss_view() const;

 protected:
  using Plan::Plan;
};

}  // namespace advgpu
