#pragma once

#include "advgpu/autoencoder.hpp"
#include "host/src/autoencoder/network.hpp"
#include "host/src/run/archive.hpp"

namespace advgpu {

/// Throws InputError if the encoder's parts do not fit together.
Architecture architecture_of(const Encoder& encoder);

/// The keys of a model file's header that read_encoder() needs.
ArchiveHeader encoder_header(bool unit_features, Weights edge_weights);
/// A file that does not name them took its weights as given.
Weights read_edge_weights(const ArchiveReader& file);

}  // namespace advgpu
