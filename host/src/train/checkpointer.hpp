#pragma once

#include <chrono>
#include <optional>

#include "advgpu/train.hpp"
#include "host/src/model/run_record.hpp"
#include "host/src/train/state.hpp"

namespace advgpu {

/// Saves and restores a run as its TrainControl asks. Without a checkpoint path it does nothing.
class Checkpointer {
 public:
  /// Borrows its arguments. Throws at once if the checkpoint cannot be written.
  Checkpointer(kernels::Backend& backend, const TrainControl& control, const Names& names);

  /// The options to resolve: those of the caller, and the defaults of a run that is resumed.
  SkipGramOptions continued(const SkipGramOptions& options) const;
  /// `run` holds this run's options and graph, and gains the saved progress.
  void resume_record(RunRecord& run) const;
  void resume_state(const StateList& state);
  void save(const RunRecord& run, const StateList& state);
  void save_if_due(const RunRecord& run, const StateList& state);

 private:
  kernels::Backend& backend_;
  const TrainControl& control_;
  const Names& names_;
  std::optional<ArchiveReader> saved_;  ///< Until the run has been resumed from it.
  std::chrono::steady_clock::time_point saved_at_ = std::chrono::steady_clock::now();
};

}  // namespace advgpu
