#pragma once

#include "advgpu/autoencoder.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu {

inline bool is_variational(Autoencoder model) {
  return model == Autoencoder::vgae || model == Autoencoder::rwr_vgae;
}

inline bool has_walks(Autoencoder model) {
  return model == Autoencoder::rwr_gae || model == Autoencoder::rwr_vgae;
}

/// The facts about the input that the defaults depend on.
struct AutoencoderInputs {
  std::size_t nodes = 0;
  std::uint64_t edges = 0;
  std::optional<std::size_t> features;  ///< The number of feature columns, if there are any.
  bool validation = false;
};

/// Checks the options, and sets each one that applies. `patience` stays as it is.
AutoencoderOptions resolve(AutoencoderOptions options, const AutoencoderInputs& inputs);
/// The default rate depends on the features' `scaled_columns`, once those are known.
AutoencoderOptions resolve(const AutoencoderOptions& options, const AutoencoderData& data,
                           const ResidentGraph& graph,
                           std::optional<std::size_t> scaled_columns = {});

}  // namespace advgpu
