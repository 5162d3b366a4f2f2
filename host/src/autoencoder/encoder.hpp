#pragma once

#include "host/src/autoencoder/network.hpp"

namespace advgpu {

/// Throws InputError if the encoder's parts do not fit together.
void require_valid(const Encoder& encoder);

/// Returns the encoder's layers, which are a preset's if it lists none.
std::vector<Layer> layers_of(const Encoder& encoder);

/// The encoder is valid. Waits.
Matrix<float> embed(ResidentGraph& graph, const Encoder& encoder, const FeatureView& features);

}  // namespace advgpu
