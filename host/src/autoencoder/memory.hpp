#pragma once

#include "advgpu/autoencoder.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu {

/// Throws OutOfMemory if the job cannot fit beside its graph. The options are resolved.
void require_autoencoder_memory(const ResidentGraph& graph, const AutoencoderOptions& options,
                                const FeatureView& features);

}  // namespace advgpu
