#include "advgpu/options.hpp"

#include "advgpu/option_table.hpp"
#include "host/src/plans/pair_step.hpp"
#include "host/src/plans/tile_sample.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/skip_gram/settings.hpp"

namespace advgpu {
namespace {

/// Other options narrow these two ranges.
void validate_window_and_batch(const SkipGramOptions& options) {
  const std::uint32_t length = options.length.value_or(kernels::kTileWalk);
  const std::uint32_t pieces =
      trains_on_tiles(options) ? TileSamplePlan::tiles_per_walk(length) : 1;
  require_range("window", options.window, 1, kernels::ceil_div(length, pieces) - 1);
  require_range("batch", options.batch, 1,
                PairStepPlan::kMaxStepTerms / (1 + options.negatives.value_or(1)));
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
