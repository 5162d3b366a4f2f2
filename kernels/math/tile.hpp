// The tile loss: one walk's targets against its own contexts and the negatives that it shares.
// docs/methods.md has the equations.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/alias.hpp"
#include "kernels/math/logistic.hpp"
#include "kernels/math/round_state.hpp"
#include "kernels/math/row_layout.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

inline constexpr int kTileWalk = 40;
inline constexpr int kTileNegatives = 24;
inline constexpr int kTileSlots = kTileWalk + kTileNegatives;  ///< The walk, then the negatives.
inline constexpr int kTileRows = kTileWalk + kTileSlots;       ///< The targets, then the contexts.

struct TileWeights {
  int window = 5;
  float negatives = 1;  ///< K, for each positive.
  // Divisions are slow on a GPU, so these two are done once.
  float falloff = 2 / static_cast<float>(window + 1);
  float negative_share = negatives / kTileNegatives;

  /// Of two positions `distance` apart. Those in the window average 1.
  ADVGPU_INLINE float positive(int distance) const {
    if (distance == 0 || distance > window) return 0;
    return static_cast<float>(window + 1 - distance) * falloff;
  }

  /// Of each negative, for the target at `position`. `present` has a bit for each unmasked slot.
  ADVGPU_INLINE float negative(int position, std::uint64_t present) const {
    const int end = lesser(position + window + 1, int{kTileWalk});
    const int begin = greater(position - window, 0);
    const std::uint64_t reach = (std::uint64_t{1} << end) - (std::uint64_t{1} << begin);
    const int positives = (present >> position & 1) != 0 ? count_bits(present & reach) - 1 : 0;
    return static_cast<float>(positives) * negative_share;
  }
};

/// What one (target, context) pair adds to the gradients.
struct PairSlopes {
  float along_other;  ///< The factor on the other row.
  float along_own;    ///< The factor on the row's own direction, for each unit of the other's norm.
};

/// The FGM adversary of one pair moves each row by `radius` times its norm along the other row:
/// apart for a positive, together for a negative. So the perturbed score has a closed form.
class TileAdversary {
 public:
  ADVGPU_INLINE TileAdversary(float radius, float lambda, bool positive)
      : label_(positive ? 1 : 0), radius_(positive ? -radius : radius), lambda_(lambda) {}

  ADVGPU_INLINE PairSlopes slopes(float score, float norms, float weight) const {
    const float adversarial = lambda_ * weight * logistic_slope(perturbed(score, norms), label_);
    return {clean_slope(score, weight) + adversarial, adversarial * radius_};
  }

  ADVGPU_INLINE float clean_slope(float score, float weight) const {
    return weight * logistic_slope(score, label_);
  }

  ADVGPU_INLINE LossSum loss(float score, float norms, float weight) const {
    return {weight * logistic_loss(score, label_),
            (lambda_ != 0 ? weight : 0) * logistic_loss(perturbed(score, norms), label_),
            weight * label_};
  }

 private:
  ADVGPU_INLINE float perturbed(float score, float norms) const {
    return (1 + radius_ * radius_) * score + 2 * radius_ * norms;
  }

  float label_;
  float radius_;
  float lambda_;
};

/// A step over tiles: what it reads, and what becomes of each row's summed gradient.
struct TileStep {
  TableShape shape;
  Sides<const float*> tables;
  TileWeights weights;
  const RoundState* round_state = nullptr;

  /// With `squares`, these are the tables and take a row-wise Adagrad step. Without, the
  /// gradients are added to them.
  Sides<float*> outputs;
  Sides<float*> squares;
  float rate = 0;
  float decay_per_step = 0;

  LossSum* losses = nullptr;  ///< Tile i adds its loss to losses[i], if i < measured_tiles.
  std::uint32_t measured_tiles = 0;

  std::uint32_t index = 0;  ///< This step's number within its round.
  RowLayout layout;         ///< The layout of `tables` and `outputs`.

  ADVGPU_INLINE std::uint32_t row_width() const { return layout.width(shape); }
  ADVGPU_INLINE std::uint64_t row_offset(Node node) const { return layout.offset(shape, node); }

  // A GPU reads these two early, so that a row's update does not wait for memory.
  ADVGPU_INLINE float decayed_rate() const {
    const auto number = static_cast<float>(round_state->first_step + index);
    return rate * greater(1 - number * decay_per_step, 0.0F);
  }
  ADVGPU_INLINE float squares_of(Side side, Node node) const {
    return squares.target != nullptr ? squares[side][node] : 0;
  }

  /// The factor on a gradient of the given squared norm. Call it once a step for a row.
  ADVGPU_INLINE float take_step_size(Side side, Node node, float squared_norm,
                                     float earlier_squares, float step_rate) const {
    if (squares.target == nullptr) return 1;
    const float sum = earlier_squares + squared_norm / static_cast<float>(shape.dim);
    squares[side][node] = sum;
    return -step_rate / sqrtf(sum + 1e-10F);
  }

  ADVGPU_INLINE float take_step_size(Side side, Node node, float squared_norm) const {
    return take_step_size(side, node, squared_norm, squares_of(side, node), decayed_rate());
  }
};

/// Draws two of a tile's negatives. A tile with no pair is masked whole, so it costs nothing.
struct DrawTileNegatives {
  static constexpr int kPerTile = kTileNegatives / 2;

  Node* tiles;
  std::uint32_t tiles_per_walk;
  const AliasEntry* table;
  std::uint32_t nodes;
  std::uint64_t seed;
  const RoundState* round_state;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    Node* tile = tiles + index / kPerTile * kTileSlots;
    Node* pair = tile + kTileWalk + index % kPerTile * 2;
    if (tile[1] == kMasked) {
      pair[0] = pair[1] = kMasked;
      if (index % kPerTile == 0) tile[0] = kMasked;
      return;
    }
    RandomStream random({seed, Purpose::negative, round_state->epoch},
                        round_state->first_walk * tiles_per_walk * kPerTile + index);
    pair[0] = draw_alias(table, nodes, random.bits());
    pair[1] = draw_alias(table, nodes, random.bits());
  }
};

}  // namespace advgpu::kernels
