#include "host/src/autoencoder/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "advgpu/option_table.hpp"
#include "host/src/plans/weight_balance.hpp"

namespace advgpu {
namespace {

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

  settle_option("dim", options.dim, nullptr, paper ? 16 : 64);
  settle_option("hidden", options.hidden, needs_paper, 32);
  settle_option("epochs", options.epochs, nullptr, 200);
  settle_option("rate", options.rate, nullptr, paper ? 0.01F : 0.05F);
  settle_option("final_rate", options.final_rate, nullptr, options.rate.value_or(0) * kept_rate);
  settle_option("decay", options.decay, nullptr, decay);
  settle_option("unit_features", options.unit_features, features ? nullptr : "features",
                !paper || walks);
  settle_option("walks", options.walks, needs_both, 50);
  settle_option("length", options.length, needs_walks, 30);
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
    options.decoder = inputs.nodes <= kExactDecoderNodes ? Decoder::exact : Decoder::sampled;
  }
  return options;
}

}  // namespace advgpu
