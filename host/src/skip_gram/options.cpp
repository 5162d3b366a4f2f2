#include "advgpu/options.hpp"

#include "advgpu/option_table.hpp"
#include "host/src/plans/pair_step.hpp"
#include "host/src/plans/tile_sample.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/run/option_json.hpp"
#include "host/src/run/option_rows.hpp"
#include "host/src/skip_gram/settings.hpp"

namespace advgpu {
namespace {

using SkipGram = SkipGramOptions;
constexpr std::array kSkipGramTable{
    word_row<&SkipGram::model>("model", kMethodNames, kModelHelp),
    word_row<&SkipGram::adversary>("adversary", kAdversaryNames,
                                   "How the vectors are perturbed during training"),
    word_row<&SkipGram::preset>("preset", kPresetNames, kPresetHelp),
    number_row<&SkipGram::dim>("dim", 1, kMaxDim, "The number of dimensions of a vector"),
    number_row<&SkipGram::epochs>("epochs", 1, kMaxEpochs,
                                  "The number of epochs. Each takes one walk from each node, or "
                                  "for LINE 100 edges for each node"),
    number_row<&SkipGram::clean_epochs>("clean_epochs", 0, kMaxEpochs - 1,
                                        "How many of the epochs come before the adversary starts"),
    number_row<&SkipGram::window>("window", 1, kMaxWalkLength - 1,
                                  "Nodes up to this many steps apart in a walk make a pair"),
    number_row<&SkipGram::length>("length", 2, kMaxWalkLength, kLengthHelp),
    number_row<&SkipGram::negatives>("negatives", 1, kMaxNegatives,
                                     "The number of random nodes that a pair is contrasted with"),
    number_row<&SkipGram::batch>("batch", 1, 1 << 20,
                                 "The number of tiles (short walks) in a step. With the paper "
                                 "preset, LINE, iadvt or random, it counts pairs of nodes"),
    number_row<&SkipGram::rate>("rate", 1e-9F, kMaxRate, kRateHelp),
    number_row<&SkipGram::lambda>("lambda", 0, kMaxLambda, "The weight of the adversarial loss"),
    number_row<&SkipGram::radius>("radius", 0, 1,
                                  "The perturbation's length, as a share of its vector's length"),
    number_row<&SkipGram::epsilon>("epsilon", 0, kMaxEpsilon,
                                   "The perturbation's absolute length. It replaces the radius "
                                   "with the paper preset, LINE, iadvt or random"),
    number_row<&SkipGram::p>("p", 1e-9F, 1e9F,
                             "Selects node2vec, where a step back has 1/p times its edge's weight"),
    number_row<&SkipGram::q>(
        "q", 1e-9F, 1e9F, "Selects node2vec, where a step outward has 1/q times its edge's weight"),
    switch_row<&SkipGram::plus>("plus", "Use node2vec+, which suits weighted graphs"),
    number_row<&SkipGram::restart>("restart", 0, 0.99F, kRestartHelp),
    number_row<&SkipGram::smoothing>(
        "smoothing", 0, 1, "The share of each final vector that comes from its node's neighbours"),
    word_row<&SkipGram::weights>("weights", kWeightsNames, kWeightsHelp),
    word_row<&SkipGram::start>(
        "start", kStartNames,
        "Start from the graph's eigenvectors, or from random vectors, which need more epochs "
        "(default: spectral, where that helps)"),
    switch_row<&SkipGram::raw>(
        "raw", "Keep the vectors as trained, without smoothing them or scaling them to length 1"),
    number_row<&SkipGram::seed>("seed", 0, kMaxSeed, kSeedHelp),
};

/// Other options narrow these two ranges.
void validate_window_and_batch(const SkipGramOptions& options) {
  const std::uint32_t length = options.length.value_or(kernels::kTileWalk);
  const std::uint32_t pieces = trains_on_tiles(options) ? TileSampler::tiles_per_walk(length) : 1;
  require_range("window", options.window, 1, kernels::ceil_div(length, pieces) - 1);
  require_range("batch", options.batch, 1,
                PairStepper::kMaxStepTerms / (1 + options.negatives.value_or(1)));
}

void refuse_if_set(std::initializer_list<std::pair<const char*, bool>> options,
                   std::string_view reason) {
  for (const auto& [name, set] : options) {
    if (set) throw OptionError(fmt::format("{} has no effect {}", mention(name), reason));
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
  refuse_if_set({{"plus", options.plus && options.q.value_or(1) == 1}},
                "while " + mention("q") + " is 1");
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
                  fmt::format("on tiles; set {}, which is relative to a vector's length, or {}",
                              mention("radius"), mention("preset", "Preset::paper")));
  } else {
    refuse_if_set(
        {{"radius", options.radius.has_value()}},
        "on pairs, which the paper preset, LINE, iadvt and random use; set " + mention("epsilon"));
  }
  if (options.epochs && options.clean_epochs >= options.epochs) {
    throw OptionError(
        fmt::format("{} leaves no epoch for the adversary; lower it, or pass {} in its place",
                    mention("clean_epochs"), mention("adversary", "Adversary::none")));
  }
}

}  // namespace

std::span<const Option<SkipGramOptions>> option_table(const SkipGramOptions& /*options*/) {
  return kSkipGramTable;
}

std::string to_json(const SkipGramOptions& options) { return values_json(values_of(options)); }

bool trains_on_tiles(const SkipGramOptions& options) {
  return options.preset == Preset::standard && !samples_edges(options) &&
         (options.adversary == Adversary::advt || options.adversary == Adversary::none);
}

WalkLaw walk_law(const SkipGramOptions& options) {
  return {options.p.value_or(1), options.q.value_or(1), options.plus, options.restart.value_or(0)};
}

void validate(const SkipGramOptions& options) {
  check_ranges(options);
  validate_window_and_batch(options);
  validate_combination(options);
}

}  // namespace advgpu
