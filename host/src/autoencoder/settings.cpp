#include "host/src/autoencoder/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "advgpu/option_table.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/plans/weight_balance.hpp"
#include "host/src/run/option_json.hpp"
#include "host/src/run/option_rows.hpp"

namespace advgpu {
namespace {

using Gae = AutoencoderOptions;
constexpr std::array kAutoencoderTable{
    word_row<&Gae::model>("model", kAutoencoderNames, kModelHelp),
    word_row<&Gae::preset>("preset", kPresetNames, kPresetHelp),
    word_row<&Gae::decoder>("decoder", kDecoderNames,
                            "Score all pairs of nodes, or a sample (default: exact up to 8192 "
                            "nodes, or with kept features where it costs little)"),
    word_row<&Gae::weights>("weights", kWeightsNames, kWeightsHelp),
    number_row<&Gae::dim>("dim", 1, kMaxDim,
                          "The number of dimensions (default: 128 with kept features, 64 without, "
                          "and 16 in the paper preset)"),
    number_row<&Gae::hidden>("hidden", 1, kMaxDim,
                             "The width of the hidden layer, which only the paper preset has"),
    number_row<&Gae::epochs>("epochs", 1, kMaxEpochs,
                             "The number of epochs. Each is one step on the whole graph"),
    number_row<&Gae::rate>("rate", 1e-9F, kMaxRate, kRateHelp),
    number_row<&Gae::final_rate>("final_rate", 0, kMaxRate,
                                 "The learning rate at the end. It moves there in a straight line"),
    number_row<&Gae::decay>("decay", 0, 1000, "L2 weight decay"),
    switch_row<&Gae::unit_features>("unit_features", "Scale each node's features to length 1"),
    switch_row<&Gae::scale_features>(
        "scale_features",
        "Scale each column of the features by its kind, and take categories and missing values"),
    switch_row<&Gae::keep_features>(
        "keep_features",
        "Mix the features themselves into the vectors, for the default preset only"),
    number_row<&Gae::walks>("walks", 1, kMaxNodes,
                            "The number of walks in an epoch, for the paper preset only"),
    number_row<&Gae::length>("length", 2, 1024, kLengthHelp),
    number_row<&Gae::window>(
        "window", 1, 1024, "The most steps between the nodes of a pair, for the paper preset only"),
    number_row<&Gae::restart>("restart", 0, 0.99F, kRestartHelp),
    number_row<&Gae::lambda>("lambda", 0, 1000, "The weight of the walks' loss"),
    switch_row<&Gae::context_table>(
        "context_table", "Learn a second vector for each node, for when it is a walk's context"),
    number_row<&Gae::patience>(
        "patience", 1, kMaxEpochs,
        "Stop after this many epochs with no better validation AUC, and keep the best epoch"),
    number_row<&Gae::seed>("seed", 0, kMaxSeed, kSeedHelp),
};
static_assert(kExactDecoderNodes == 8192, "The decoder's help gives this number.");

/// Gives an unset option its `usual` value. If the option does not apply to this run, `needs` says
/// what is missing, and setting the option is an error. Otherwise `needs` is null.
template <typename T>
void settle_option(std::string_view name, std::optional<T>& option, const char* needs,
                   std::optional<std::type_identity_t<T>> usual) {
  if (needs != nullptr && option) {
    throw OptionError(fmt::format("{} has no effect without {}", mention(name), needs));
  }
  if (needs == nullptr && !option) option = usual;
}

}  // namespace

std::span<const Option<AutoencoderOptions>> option_table(const AutoencoderOptions& /*options*/) {
  return kAutoencoderTable;
}

std::string autoencoder_json(const AutoencoderOptions& options) {
  return values_json(values_of(options));
}

AutoencoderOptions resolve(const AutoencoderOptions& options, const AutoencoderData& data,
                           const ResidentGraph& graph, std::optional<std::size_t> scaled_columns) {
  AutoencoderInputs inputs{.nodes = graph.nodes(),
                           .edges = graph.arcs() / 2,
                           .validation = !data.validation.edges.empty()};
  if (!data.features.empty()) inputs.features = scaled_columns.value_or(data.features.columns());
  return resolve(options, inputs);
}

AutoencoderOptions resolve(AutoencoderOptions options, const AutoencoderInputs& inputs) {
  check_ranges(options);
  const bool paper = options.preset == Preset::paper;
  const bool walks = has_walks(options.model);
  const bool features = inputs.features.has_value();
  const char* const needs_paper = paper ? nullptr : "the paper preset";
  const char* const needs_walks = walks ? nullptr : "the model rwr-gae or rwr-vgae";
  const char* const needs_both = walks ? needs_paper : needs_walks;
  const float decay = !features ? 0 : !paper ? 3e-3F : walks ? 5e-4F : 0;
  // Decay the rate only above 4 edges for each feature. Below that, its noise prevents overfitting.
  const float kept_rate = paper || !features
                              ? 1
                              : std::min(1.0F, 4 * static_cast<float>(*inputs.features) /
                                                   static_cast<float>(inputs.edges));

  const char* const needs_features = features ? nullptr : "features";
  settle_option("scale_features", options.scale_features, needs_features, !paper);
  settle_option("keep_features", options.keep_features,
                paper ? "the default preset" : needs_features, true);
  // Such a run starts from the features' singular vectors, and its layers give only a part of the
  // vectors. So it gains little from more epochs or longer walks.
  const bool keeps = options.keep_features.value_or(false);

  settle_option("dim", options.dim, nullptr, paper ? 16 : keeps ? 128 : 64);
  settle_option("hidden", options.hidden, needs_paper, 32);
  settle_option("epochs", options.epochs, nullptr, keeps ? 70 : 200);
  settle_option("rate", options.rate, nullptr, paper ? 0.01F : keeps ? 0.04F : 0.05F);
  settle_option("final_rate", options.final_rate, nullptr, options.rate.value_or(0) * kept_rate);
  settle_option("decay", options.decay, nullptr, decay);
  settle_option("unit_features", options.unit_features, needs_features, !paper || walks);
  settle_option("walks", options.walks, needs_both, 50);
  settle_option("length", options.length, needs_walks, keeps ? 10 : 30);
  settle_option("window", options.window, needs_both, 30);
  settle_option("restart", options.restart, needs_walks, 0.15F);
  settle_option("lambda", options.lambda, needs_walks, 1);
  settle_option("context_table", options.context_table, needs_walks,
                paper && !is_variational(options.model));
  settle_option("patience", options.patience, inputs.validation ? nullptr : "validation edges",
                std::nullopt);
  if (options.walks) options.walks = std::min<std::size_t>(*options.walks, inputs.nodes);
  if (options.window) options.window = std::min(*options.window, options.length.value_or(2) - 1);
  options.weights = weights_of(options);
  if (!options.decoder) {
    // The rest of an epoch costs as much as 512 pairs for each node and 64 for each edge.
    const bool is_cheap = inputs.nodes * inputs.nodes <= 512 * inputs.nodes + 64 * inputs.edges;
    const bool exact = keeps ? is_cheap : inputs.nodes <= kExactDecoderNodes;
    options.decoder = exact ? Decoder::exact : Decoder::sampled;
  }
  return options;
}

}  // namespace advgpu
