#include "host/src/autoencoder/settings.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/src/checks.hpp"
#include "host/src/plans/weight_balance.hpp"

namespace advgpu {
namespace {

/// `needs` is what would make an option apply, or null if it does.
template <typename T>
void settle_option(std::string_view name, std::optional<T>& option, const char* needs,
                   std::optional<std::type_identity_t<T>> usual, std::type_identity_t<T> low,
                   std::type_identity_t<T> high) {
  if (needs != nullptr && option) {
    throw OptionError(fmt::format("{} has no effect without {}", name, needs));
  }
  require_range(name, option, low, high);
  if (needs == nullptr && !option) option = usual;
}

}  // namespace

AutoencoderOptions resolve(const AutoencoderOptions& options, const AutoencoderData& data,
                           const ResidentGraph& graph) {
  AutoencoderInputs inputs{.nodes = graph.nodes(),
                           .edges = graph.arcs() / 2,
                           .validation = !data.validation.edges.empty()};
  std::visit(
      [&](const auto& matrix) {
        if constexpr (requires { matrix.columns; }) inputs.features = matrix.columns;
      },
      data.features.matrix);
  return resolve(options, inputs);
}

AutoencoderOptions resolve(AutoencoderOptions options, const AutoencoderInputs& inputs) {
  if (static_cast<std::size_t>(options.model) >= kAutoencoderNames.size() ||
      static_cast<std::size_t>(options.preset) >= kPresetNames.size() ||
      static_cast<std::size_t>(options.decoder.value_or(Decoder::exact)) >= kDecoderNames.size() ||
      static_cast<std::size_t>(weights_of(options)) >= kWeightsNames.size()) {
    throw OptionError(
        "the model, preset, decoder or choice of weights is not one that this release knows");
  }
  const bool paper = options.preset == Preset::paper;
  const bool walks = has_walks(options.model);
  const bool features = inputs.features.has_value();
  const char* const needs_paper = paper ? nullptr : "the paper preset";
  const char* const needs_walks = walks ? nullptr : "the model rwr-gae or rwr-vgae";
  const char* const needs_both = walks ? needs_paper : needs_walks;
  const float decay = !features ? 0 : !paper ? 3e-3F : walks ? 5e-4F : 0;
  // A high rate's noise keeps many weights from overfitting few edges. With few it only blurs.
  const float kept_rate = paper || !features
                              ? 1
                              : std::min(1.0F, 4 * static_cast<float>(*inputs.features) /
                                                   static_cast<float>(inputs.edges));

  settle_option("dim", options.dim, nullptr, paper ? 16 : 64, 1, kMaxDim);
  settle_option("hidden", options.hidden, needs_paper, 32, 1, kMaxDim);
  settle_option("epochs", options.epochs, nullptr, 200, 1, 1'000'000);
  settle_option("rate", options.rate, nullptr, paper ? 0.01F : 0.05F, 1e-9F, 1000);
  settle_option("final_rate", options.final_rate, nullptr, options.rate.value_or(0) * kept_rate, 0,
                1000);
  settle_option("decay", options.decay, nullptr, decay, 0, 1000);
  settle_option("unit_features", options.unit_features, features ? nullptr : "features",
                !paper || walks, false, true);
  settle_option("walks", options.walks, needs_both, 50, 1, kMaxNodes);
  settle_option("length", options.length, needs_walks, 30, 2, 1024);
  settle_option("window", options.window, needs_both, 30, 1, 1024);
  settle_option("restart", options.restart, needs_walks, 0.15F, 0, 0.99F);
  settle_option("lambda", options.lambda, needs_walks, 1, 0, 1000);
  settle_option("context_table", options.context_table, needs_walks,
                paper && !is_variational(options.model), false, true);
  settle_option("patience", options.patience, inputs.validation ? nullptr : "validation edges",
                std::nullopt, 1, 1'000'000);
  if (options.walks) options.walks = std::min<std::size_t>(*options.walks, inputs.nodes);
  if (options.window) options.window = std::min(*options.window, options.length.value_or(2) - 1);
  options.weights = weights_of(options);
  if (!options.decoder) {
    options.decoder = inputs.nodes <= kExactDecoderNodes ? Decoder::exact : Decoder::sampled;
  }
  return options;
}

std::string autoencoder_json(const AutoencoderOptions& options) {
  nlohmann::ordered_json object{
      {"model", kAutoencoderNames.at(static_cast<std::size_t>(options.model))},
      {"preset", kPresetNames.at(static_cast<std::size_t>(options.preset))}};
  if (options.decoder)
    object["decoder"] = kDecoderNames.at(static_cast<std::size_t>(*options.decoder));
  if (options.weights)
    object["weights"] = kWeightsNames.at(static_cast<std::size_t>(*options.weights));
  // Through text, a float keeps its short spelling.
  const auto put = [&](const char* key, const auto& option) {
    if (option) object[key] = nlohmann::ordered_json::parse(fmt::format("{}", *option));
  };
  put("dim", options.dim);
  put("hidden", options.hidden);
  put("epochs", options.epochs);
  put("rate", options.rate);
  put("final_rate", options.final_rate);
  put("decay", options.decay);
  put("unit_features", options.unit_features);
  put("walks", options.walks);
  put("length", options.length);
  put("window", options.window);
  put("restart", options.restart);
  put("lambda", options.lambda);
  put("context_table", options.context_table);
  put("patience", options.patience);
  object["seed"] = options.seed;
  return object.dump();
}

}  // namespace advgpu
