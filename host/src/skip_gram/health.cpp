#include "host/src/skip_gram/health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "advgpu/errors.hpp"

namespace advgpu {
namespace {

/// The least loss of a model that gives every pair the same score.
double chance_loss(double negatives) {
  return std::log1p(negatives) + negatives * std::log1p(1 / negatives);
}

/// Small rows alone can be sound, and so can a poor loss on a graph with little structure.
bool has_collapsed(const Settings& settings, const std::vector<EpochReport>& history) {
  const EpochReport& last = history.back();
  const double chance = chance_loss(settings.negatives);
  const double first_norm = 1 / std::sqrt(3.0 * settings.resolved.dim);
  const double peak_norm = std::ranges::max(history, {}, &EpochReport::mean_norm).mean_norm;
  if (last.mean_norm < std::max(first_norm / 2, peak_norm / 10) && last.loss > 0.99 * chance)
    return true;
  // Under a fixed epsilon a few hubs outlast the rest, so accuracy is gone well before that.
  const double best_loss = std::ranges::min(history, {}, &EpochReport::loss).loss;
  return !settings.on_tiles() && history.size() == settings.epochs &&
         last.mean_norm < peak_norm / 2 && last.loss > (best_loss + chance) / 2;
}

}  // namespace

void require_healthy(const Settings& settings, const std::vector<EpochReport>& history) {
  const EpochReport& last = history.back();
  const bool ended_far_off =
      history.size() == settings.epochs && last.loss > 10 * chance_loss(settings.negatives);
  if (!std::isfinite(last.loss + last.adversarial_loss + last.mean_norm) || ended_far_off) {
    throw TrainingError(
        fmt::format("training diverged, to a loss of {:.3g} in epoch {}; lower {} from {}",
                    last.loss, history.size(), mention("rate"), settings.rate));
  }
  // The default radii shrink with the rows, so they cannot be the cause.
  const std::optional<float> epsilon = settings.resolved.epsilon;
  const bool can_collapse =
      settings.on_tiles() ? settings.radius > kLargestDefaultRadius : epsilon.has_value();
  if (can_collapse && settings.is_adversarial(history.size() - 1) &&
      has_collapsed(settings, history)) {
    throw TrainingError(fmt::format(
        "training collapsed in epoch {}: the adversary shrank the rows to a mean norm of {:.2g}, "
        "and undid what they had learnt; lower {} from {}",
        history.size(), last.mean_norm, mention(epsilon ? "epsilon" : "radius"),
        epsilon.value_or(settings.radius)));
  }
}

}  // namespace advgpu
