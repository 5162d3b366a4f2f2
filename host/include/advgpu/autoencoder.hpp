// Graph autoencoders, for undirected graphs. docs/autoencoders.md has the method and the defaults.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/context.hpp"
#include "advgpu/evaluate.hpp"
#include "advgpu/export.hpp"
#include "advgpu/features.hpp"
#include "advgpu/options.hpp"
#include "advgpu/prepared_graph.hpp"
#include "advgpu/train.hpp"

namespace advgpu {

/// With a "v" the encoder is variational. With "rwr" restart walks add a skip-gram loss.
enum class Autoencoder { gae, vgae, rwr_gae, rwr_vgae };

/// `exact` scores every pair of nodes, in time N^2 and memory N. `sampled` scores the edges, and
/// five random partners for each node.
enum class Decoder { exact, sampled };

// The enumerators' names, in order.
inline constexpr std::array<std::string_view, 4> kAutoencoderNames{"gae", "vgae", "rwr-gae",
                                                                   "rwr-vgae"};
inline constexpr std::array<std::string_view, 2> kDecoderNames{"exact", "sampled"};

/// The decoder is exact up to this many nodes, on every device, unless it is chosen.
inline constexpr std::size_t kExactDecoderNodes = 8192;

/// What is left unset follows from the model and the preset. Setting an option that they would
/// ignore is an OptionError.
struct AutoencoderOptions {
  Autoencoder model = Autoencoder::rwr_gae;
  Preset preset = Preset::standard;
  std::optional<std::uint32_t> dim;
  std::optional<std::uint32_t> hidden;  ///< The width of the paper's first layer.
  std::optional<std::uint32_t> epochs;  ///< An epoch is one step on the whole graph.
  std::optional<float> rate;
  std::optional<float> decay;         ///< Of the weights; added to their gradient.
  std::optional<bool> unit_features;  ///< Scales each node's features to unit length first.
  std::optional<Decoder> decoder;
  std::optional<std::uint32_t> walks;   ///< In an epoch of the paper preset.
  std::optional<std::uint32_t> length;  ///< Of a walk, in nodes.
  std::optional<std::uint32_t> window;  ///< For the paper preset.
  std::optional<float> restart;
  std::optional<float> lambda;  ///< The weight of the walks' loss.
  /// Whether a walk's contexts have a table of their own, or are the vectors themselves.
  std::optional<bool> context_table;
  /// Stops after so many epochs with no better validation AUC, and goes back to the best epoch.
  std::optional<std::uint32_t> patience;
  std::uint64_t seed = 1;
  /// The rate goes in a straight line from `rate`, to reach this when the epochs end.
  std::optional<float> final_rate;
  std::optional<Weights> weights;  ///< Of the graph's edges.

  bool operator==(const AutoencoderOptions&) const = default;
};

/// One JSON object, of the options that are set.
ADVGPU_API std::string autoencoder_json(const AutoencoderOptions& options);

/// Borrowed until train() returns.
struct AutoencoderData {
  FeatureView features;
  LinkExamples validation;  ///< Held-out pairs in host memory. None may be an edge of the graph.
};

/// The losses are those that the epoch's step went down. What does not apply is 0.
struct AutoencoderEpoch {
  float reconstruction = 0;
  float walks = 0;           ///< Times lambda.
  float divergence = 0;      ///< Kullback-Leibler.
  float validation_auc = 0;  ///< In percent, after the step.

  float loss() const { return reconstruction + walks + divergence; }
  bool operator==(const AutoencoderEpoch&) const = default;
};

struct AutoencoderControl {
  /// Called on the caller's thread with the resolved options: before any training, and then every
  /// few epochs. If it returns false, train() saves the checkpoint, if any, and throws Cancelled.
  std::function<bool(const AutoencoderOptions&, const std::vector<AutoencoderEpoch>&)> progress;
  /// If set, it gets the vectors, in host or device memory, and the model's stay empty.
  MatrixView<float> vectors;

  /// These four are as in TrainControl. read_encoder() opens the file, if there were features.
  std::filesystem::path checkpoint;
  std::uint32_t checkpoint_every = 0;
  bool resume = false;
  std::function<void(const OutputError&)> save_failed;
};

/// What turns features and edges into vectors.
struct Encoder {
  /// One matrix with a row for each feature, or the paper's two layers. Empty after training
  /// without features, since nothing then carries over to another graph.
  std::vector<Matrix<float>> weights;
  bool unit_features = false;
  Names feature_names;                       ///< Empty if the features' columns had none.
  Weights edge_weights = Weights::as_given;  ///< How embed() takes a graph's, as training did.
};

struct AutoencoderModel {
  Matrix<float> vectors;  ///< A row for each node. A link's score is the dot product of two.
  Encoder encoder;
  AutoencoderOptions options;  ///< Resolved: training with them again gives the same bytes.
  std::vector<AutoencoderEpoch> history;
  std::uint32_t epoch = 0;  ///< That the vectors are from, counted from 1.
};

/// Waits. The same input gives the same bytes on the same kind of processor, at any thread count.
/// For a GPU that means one generation, since tensor cores sum differently.
/// Throws TrainingError if training diverges or collapses, and CheckpointError<AutoencoderModel>
/// if the last save fails.
ADVGPU_API AutoencoderModel train_autoencoder(Context& context, const PreparedGraph& graph,
                                              const AutoencoderOptions& options = {},
                                              const AutoencoderData& data = {},
                                              const AutoencoderControl& control = {});

/// The same, for a Graph or a CsrView. It is a template so that bare braces mean SkipGramOptions.
template <typename GraphOrView, std::same_as<AutoencoderOptions> Options>
AutoencoderModel train(Context& context, const GraphOrView& graph, const Options& options,
                       const AutoencoderData& data = {}, const AutoencoderControl& control = {}) {
  return train_autoencoder(context, PreparedGraph(context, graph), options, data, control);
}

/// Embeds any graph whose features have the columns that the encoder was trained on. Waits.
ADVGPU_API Matrix<float> embed(Context& context, const Encoder& encoder, const PreparedGraph& graph,
                               const FeatureView& features);

/// Writes a model file, whole or not at all.
ADVGPU_API void write_encoder(const std::filesystem::path& path, const Encoder& encoder);
ADVGPU_API Encoder read_encoder(const std::filesystem::path& path);

// The kernels, for a loop of your own. Each takes views of host or device memory, and waits. They
// take the graph's weights as given.

/// out = D^-1/2 (A + I) D^-1/2 * rows, where A's weights are divided by their mean. The matrix is
/// symmetric, so the same call takes a gradient back. The two views must not overlap.
ADVGPU_API void propagate(Context& context, const PreparedGraph& graph,
                          MatrixView<const float> rows, MatrixView<float> out);

struct DecoderOptions {
  Decoder decoder = Decoder::exact;
  std::uint64_t seed = 1;  ///< With the epoch, it chooses the sampled decoder's partners.
  std::uint32_t epoch = 0;
};

/// Returns the reconstruction loss, and adds its gradient to `gradient`, which must not overlap
/// `vectors`.
ADVGPU_API double decoder_loss(Context& context, const DecoderOptions& options,
                               const PreparedGraph& graph, MatrixView<const float> vectors,
                               MatrixView<float> gradient);

}  // namespace advgpu
