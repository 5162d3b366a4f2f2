#pragma once

#include <cstdint>

#include "advgpu/train.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "host/src/plans/weight_balance.hpp"

namespace advgpu {

inline constexpr float kLargestDefaultRadius = 0.28F;

/// An optimiser's first steps would undo a good start, so it begins with this sum of squares.
inline constexpr float kSettledSquares = 20;

inline bool samples_edges(const SkipGramOptions& options) {
  return options.model == Method::line1 || options.model == Method::line2;
}

WalkLaw walk_law(const SkipGramOptions& options);

/// SkipGramOptions with every value decided.
struct Settings {
  SkipGramOptions resolved;
  WalkLaw law;
  std::uint32_t epochs = 0;
  std::uint32_t clean_epochs = 0;
  std::uint32_t window = 0;
  std::uint32_t length = 0;
  std::uint32_t negatives = 0;
  std::uint32_t batch = 0;
  float rate = 0;
  float lambda = 0;  ///< 0 without an adversary.
  /// On pairs, a run that has no epsilon uses this share of the rows' mean norm.
  float radius = 0;
  float mean_degree = 0;              ///< It counts edges in and out, for the nodes that have any.
  std::uint32_t spectral_rounds = 0;  ///< It is 0 for a random start.

  bool on_tiles() const { return trains_on_tiles(resolved); }
  bool samples_edges() const { return advgpu::samples_edges(resolved); }
  bool one_table() const { return resolved.model == Method::line1; }
  bool is_adversarial(std::size_t epoch) const { return lambda != 0 && epoch >= clean_epochs; }
  /// Whether training needs the weights themselves, and not only draws by weight.
  bool reads_weights() const { return law.p != 1 || law.q != 1 || (!on_tiles() && lambda != 0); }
};

/// `options` has passed validate(). `new_share` is the share of the nodes that have no warm start.
Settings resolve(const SkipGramOptions& options, ResidentGraph& graph, double new_share = 1);

}  // namespace advgpu
