#pragma once

#include "host/src/autoencoder/network.hpp"
#include "host/src/run/model_header.hpp"

namespace advgpu {

inline constexpr std::string_view kAutoencoderKind = "autoencoder";

/// Throws InputError if the encoder's parts do not fit together.
void require_valid(const Encoder& encoder);

/// Returns what a model file must say of an encoder beside its weights.
Facts encoder_facts(const Encoder& encoder);

/// The encoder is valid. Waits.
Matrix<float> embed(ResidentGraph& graph, const Encoder& encoder, const FeatureView& features);

Matrix<float> host_copy(kernels::Backend& backend, const Tensor& tensor);

}  // namespace advgpu
