#pragma once

#include "host/src/autoencoder/trainer.hpp"
#include "host/src/run/checkpoint_file.hpp"

namespace advgpu {

/// An autoencoder's model file: its encoder, and all else that its run needs to go on.
class SavedAutoencoderRun {
 public:
  /// Borrows all but the graph. If it resumes, the trainer and the model gain the saved progress.
  SavedAutoencoderRun(CheckpointFile& file, const ResidentGraph& graph, const AutoencoderData& data,
                      AutoencoderTrainer& trainer, AutoencoderModel& model);

  void save(bool finished);

 private:
  void resume(const ArchiveReader& saved);

  CheckpointFile& file_;
  AutoencoderModel& model_;
  Names feature_names_;
  StateList state_;
  ArchiveHeader inputs_;  ///< A hash of each.
};

}  // namespace advgpu
