#pragma once

#include "advgpu/autoencoder.hpp"
#include "advgpu/memory.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu {

AutoencoderModel train_autoencoder(ResidentGraph& given, const AutoencoderOptions& asked,
                                   const AutoencoderData& data, const AutoencoderControl& control);
MemoryNeed autoencoder_memory(kernels::Backend& backend, const GraphSize& graph,
                              const AutoencoderOptions& options, const FeatureSize& features);

}  // namespace advgpu
