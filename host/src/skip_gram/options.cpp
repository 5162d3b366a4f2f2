#include "advgpu/options.hpp"

#include "host/src/plans/pair_engine.hpp"
#include "host/src/plans/tile_sampler.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/skip_gram/settings.hpp"

namespace advgpu {
namespace {

constexpr std::uint32_t kMaxEpochs = 1'000'000;
constexpr std::uint32_t kMaxBatch = 1 << 20;

void validate_ranges(const SkipGramOptions& options) {
  if (static_cast<std::size_t>(options.model.value_or(Method::deepwalk)) >= kMethodNames.size() ||
      static_cast<std::size_t>(options.adversary) >= kAdversaryNames.size() ||
      static_cast<std::size_t>(options.preset) >= kPresetNames.size() ||
      static_cast<std::size_t>(weights_of(options)) >= kWeightsNames.size()) {
    throw OptionError(
        "the model, adversary, preset or choice of weights is not one that this release knows");
  }
  require_range("dim", options.dim, 1, kMaxDim);
  require_range("epochs", options.epochs, 1, kMaxEpochs);
  require_range("clean_epochs", options.clean_epochs, 0, kMaxEpochs - 1);
  require_range("length", options.length, 2, kMaxWalkLength);
  const std::uint32_t length = options.length.value_or(kernels::kTileWalk);
  const std::uint32_t pieces = trains_on_tiles(options) ? TileSampler::tiles_per_walk(length) : 1;
  require_range("window", options.window, 1, kernels::ceil_div(length, pieces) - 1);
  require_range("negatives", options.negatives, 1, kMaxNegatives);
  require_range("batch", options.batch, 1,
                std::min<std::uint32_t>(
                    kMaxBatch, PairEngine::kMaxStepTerms / (1 + options.negatives.value_or(1))));
  require_range("rate", options.rate, 1e-9F, kMaxRate);
  require_range("lambda", options.lambda, 0, kMaxLambda);
  require_range("radius", options.radius, 0, 1);
  require_range("epsilon", options.epsilon, 0, kMaxEpsilon);
  require_range("smoothing", options.smoothing, 0, 1);
  require_valid(walk_law(options));
}

void refuse_if_set(std::initializer_list<std::pair<const char*, bool>> options,
                   std::string_view reason) {
  for (const auto& [name, set] : options) {
    if (set) throw OptionError(fmt::format("{} has no effect {}", name, reason));
  }
}

void validate_combination(const SkipGramOptions& options) {
  if (options.adversary == Adversary::none) {
    refuse_if_set({{"clean_epochs", options.clean_epochs.has_value()},
                   {"lambda", options.lambda.has_value()},
                   {"radius", options.radius.has_value()},
                   {"epsilon", options.epsilon.has_value()}},
                  "without an adversary");
  }
  if (options.model && options.model != Method::node2vec) {
    refuse_if_set(
        {{"p", options.p.has_value()}, {"q", options.q.has_value()}, {"plus", options.plus}},
        "on any model but node2vec");
  }
  refuse_if_set({{"plus", options.plus && options.q.value_or(1) == 1}}, "while q is 1");
  if (options.raw || options.preset == Preset::paper) {
    refuse_if_set({{"smoothing", options.smoothing.has_value()}},
                  "on raw vectors, which the paper preset gives too");
  }
  if (samples_edges(options)) {
    refuse_if_set({{"window", options.window.has_value()},
                   {"length", options.length.has_value()},
                   {"restart", options.restart.has_value()}},
                  "on LINE, which takes no walks");
  }
  if (trains_on_tiles(options)) {
    refuse_if_set({{"epsilon", options.epsilon.has_value()}},
                  "on tiles; set the relative radius, or the paper preset");
  } else {
    refuse_if_set({{"radius", options.radius.has_value()}},
                  "on pairs, which the paper preset, LINE, iadvt and random use; set epsilon");
  }
  if (options.epochs && options.clean_epochs >= options.epochs) {
    throw OptionError(
        "clean_epochs leaves no epoch for the adversary; lower it, or use no adversary");
  }
}

}  // namespace

bool trains_on_tiles(const SkipGramOptions& options) {
  return options.preset == Preset::standard && !samples_edges(options) &&
         (options.adversary == Adversary::advt || options.adversary == Adversary::none);
}

WalkLaw walk_law(const SkipGramOptions& options) {
  return {options.p.value_or(1), options.q.value_or(1), options.plus, options.restart.value_or(0)};
}

void validate(const SkipGramOptions& options) {
  validate_ranges(options);
  validate_combination(options);
}

}  // namespace advgpu
