#include "host/src/autoencoder/encoder.hpp"

#include <algorithm>

namespace advgpu {

Architecture architecture_of(const Encoder& encoder) {
  const auto& weights = encoder.weights;
  if (weights.empty()) {
    throw InputError("an encoder that was trained without features cannot embed another graph");
  }
  const auto is_layer = [](const Matrix<float>& layer) {
    return !layer.values().empty() && layer.columns() <= kMaxDim;
  };
  const std::size_t names = encoder.feature_names.size();
  if (weights.size() > 2 || !std::ranges::all_of(weights, is_layer) ||
      (weights.size() == 2 && weights[1].rows() != weights[0].columns()) ||
      (names != 0 && names != weights[0].rows())) {
    throw InputError("the encoder's weights and names do not fit together");
  }
  return {.dim = static_cast<std::uint32_t>(weights.back().columns()),
          .hidden = static_cast<std::uint32_t>(weights.size() == 2 ? weights[0].columns() : 0)};
}

ArchiveHeader encoder_header(bool unit_features, Weights edge_weights) {
  return {{"kind", kAutoencoderKind},
          {"unit_features", unit_features},
          {"edge_weights", kWeightsNames.at(static_cast<std::size_t>(edge_weights))}};
}

Weights read_edge_weights(const ArchiveReader& file) {
  const std::string name = file.from_header(
      [](const ArchiveHeader& header) { return header.value("edge_weights", "as-given"); });
  const auto* const found = std::ranges::find(kWeightsNames, name);
  if (found == kWeightsNames.end())
    file.fail("its edge weights are of a kind that this release does not know");
  return static_cast<Weights>(found - kWeightsNames.begin());
}

void write_encoder(const std::filesystem::path& path, const Encoder& encoder) {
  architecture_of(encoder);
  ArchiveWriter file(path, encoder_header(encoder.unit_features, encoder.edge_weights));
  file.add_names(encoder.feature_names);
  for (std::size_t layer = 0; layer < encoder.weights.size(); ++layer) {
    file.add(fmt::format("weights_{}", layer), encoder.weights[layer].view());
  }
  file.commit();
}

Encoder read_encoder(const std::filesystem::path& path) {
  const ArchiveReader file(path, kAutoencoderKind);
  if (!file.from_header(
          [](const ArchiveHeader& header) { return header.value("finished", true); })) {
    file.fail("its run has not ended; train on with --resume first");
  }
  const auto unit_features = [](const ArchiveHeader& header) {
    return header.at("unit_features").get<bool>();
  };
  Encoder encoder{.unit_features = file.from_header(unit_features),
                  .feature_names = file.names(),
                  .edge_weights = read_edge_weights(file)};
  for (std::string name = "weights_0"; file.has(name);
       name = fmt::format("weights_{}", encoder.weights.size())) {
    const MatrixView<const float> layer = file.array<float>(name);
    const std::span<float> values =
        encoder.weights.emplace_back(layer.rows, layer.columns).values();
    std::copy_n(layer.data, values.size(), values.begin());
  }
  architecture_of(encoder);
  return encoder;
}

}  // namespace advgpu
