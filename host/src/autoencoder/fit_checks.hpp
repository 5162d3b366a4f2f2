#pragma once

#include "advgpu/autoencoder.hpp"
#include "host/src/autoencoder/network.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu {

/// Throws TrainingError if features of unlike scales have kept a long run from learning. Waits.
void require_features_fit(const ResidentGraph& graph, const AutoencoderModel& model,
                          const Tensor& vectors);

}  // namespace advgpu
