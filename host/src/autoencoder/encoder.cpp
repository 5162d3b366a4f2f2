// A trained encoder: its file, and its use on another graph.
#include "host/src/autoencoder/encoder.hpp"

#include <algorithm>
#include <cmath>

#include "host/src/run/model_file.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

std::vector<Layer> layers_of(const Encoder& encoder) {
  return encoder.layers.empty() ? preset_layers(encoder.weights.size() > 1) : encoder.layers;
}

std::string weights_name(std::size_t layer) { return fmt::format("weights_{}", layer); }

template <typename Enum, std::size_t kCount>
Enum enumerator_named(const std::array<std::string_view, kCount>& names, const std::string& name,
                      const ModelReader& file) {
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end())
    file.refuse(
        fmt::format("its header names {}, which this release does not know", excerpt(name)));
  return static_cast<Enum>(found - names.begin());
}

void require_same_columns(const Encoder& encoder, const ResidentFeatures& features,
                          const Names* names) {
  if (features.is_identity()) throw InputError("an encoder needs the nodes' features");
  if (features.columns() != encoder.weights[0].rows()) {
    throw InputError(fmt::format("the features have {} columns, but the encoder was trained on {}",
                                 features.columns(), encoder.weights[0].rows()));
  }
  for (std::size_t i = 0; names != nullptr && i < encoder.feature_names.size(); ++i) {
    if ((*names)[i] == encoder.feature_names[i]) continue;
    throw InputError(fmt::format("feature {} is {}, but the encoder was trained with {} there",
                                 i + 1, excerpt((*names)[i]), excerpt(encoder.feature_names[i])));
  }
}

}  // namespace

void require_valid(const Encoder& encoder) {
  const auto& weights = encoder.weights;
  if (weights.empty()) {
    throw InputError("an encoder that was trained without features cannot embed another graph");
  }
  const std::vector<Layer> layers = layers_of(encoder);
  const std::size_t names = encoder.feature_names.size();
  bool fits = layers[0] == Layer::weigh &&
              std::ranges::count(layers, Layer::weigh) == std::ssize(weights) &&
              (names == 0 || names == weights[0].rows());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    fits = fits && !weights[i].values().empty() && weights[i].columns() <= kMaxDim &&
           (i == 0 || weights[i].rows() == weights[i - 1].columns());
  }
  if (!fits) throw InputError("the encoder's weights, layers and names do not fit together");
}

Facts encoder_facts(const Encoder& encoder) {
  std::vector<std::string> layers;
  for (const Layer layer : layers_of(encoder))
    layers.emplace_back(kLayerNames.at(static_cast<std::size_t>(layer)));
  return {{"layers", layers},
          {"unit_features", encoder.unit_features},
          {"edge_weights",
           std::string(kWeightsNames.at(static_cast<std::size_t>(encoder.edge_weights)))}};
}

void write_encoder(const std::filesystem::path& path, const Encoder& encoder) {
  require_valid(encoder);
  std::vector<StateList::Array> arrays;
  arrays.reserve(encoder.weights.size());
  for (const Matrix<float>& weights : encoder.weights) {
    // Writing the file only reads them.
    arrays.push_back({weights_name(arrays.size()), const_cast<Matrix<float>&>(weights).view()});
  }
  write_model_file(path, {.kind = std::string(kAutoencoderKind), .facts = encoder_facts(encoder)},
                   encoder.feature_names, arrays);
}

Encoder read_encoder(const std::filesystem::path& path) {
  ModelReader file(path, kAutoencoderKind);
  if (!file.header().finished) {
    file.fail(
        fmt::format("its run has not ended; train on with {} first", mention("resume", "true")));
  }
  auto arrays =
      file.read_arrays([](std::string_view name) { return name.starts_with("weights_"); });
  Encoder encoder{.unit_features = file.fact<bool>("unit_features"),
                  .feature_names = file.names(),
                  .edge_weights = enumerator_named<Weights>(
                      kWeightsNames, file.fact<std::string>("edge_weights"), file)};
  for (const std::string& name : file.fact<std::vector<std::string>>("layers")) {
    encoder.layers.push_back(enumerator_named<Layer>(kLayerNames, name, file));
  }
  for (std::size_t layer = 0, count = arrays.size(); layer < count; ++layer) {
    auto* const weights = std::get_if<Matrix<float>>(&arrays[weights_name(layer)]);
    encoder.weights.push_back(weights != nullptr ? std::move(*weights) : Matrix<float>());
  }
  require_valid(encoder);
  return encoder;
}

Matrix<float> host_copy(kernels::Backend& backend, const Tensor& tensor) {
  Matrix<float> matrix(tensor.shape.nodes, tensor.shape.dim);
  copy_out(backend, tensor.values, tensor.shape.stride(), matrix.view());
  return matrix;
}

Matrix<float> embed(ResidentGraph& graph, const Encoder& encoder, const FeatureView& features) {
  kernels::Backend& backend = graph.backend();
  const Adjacency& adjacency = graph.with_weights(encoder.edge_weights).adjacency();
  const ResidentFeatures resident(backend, features, graph.nodes(), encoder.unit_features);
  require_same_columns(encoder, resident, features.column_names);
  std::vector<std::uint32_t> widths;
  widths.reserve(encoder.weights.size());
  for (const Matrix<float>& weights : encoder.weights)
    widths.push_back(static_cast<std::uint32_t>(weights.columns()));
  Architecture architecture;
  architecture.vectors = architecture.add_chain(0, layers_of(encoder), widths);
  const Network network(adjacency, resident, architecture);
  for (std::size_t layer = 0; layer < encoder.weights.size(); ++layer) {
    const Tensor& weights = network.weights()[layer];
    copy_in(backend, encoder.weights[layer].view(), weights.values, weights.shape.stride());
  }
  network.forward();
  Matrix<float> vectors = host_copy(backend, network.vectors());
  if (!std::ranges::all_of(vectors.values(),
                           [](float value) { return std::isfinite(value * value); })) {
    throw InputError("the encoder gives vectors that are not finite for these features");
  }
  return vectors;
}

}  // namespace advgpu
