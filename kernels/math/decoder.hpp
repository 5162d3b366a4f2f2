// The inner-product decoder's losses: over all pairs, and over lists of pairs, which it draws.
#pragma once

#include <cstdint>
#include <numbers>

#include "kernels/math/logistic.hpp"
#include "kernels/math/random.hpp"
#include "kernels/math/round_state.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

/// Adds weight * the sum of softplus(z_i . z_j) over all i and j to the losses, and its gradient.
struct AllPairsJob {
  const float* rows = nullptr;
  TableShape shape;
  float weight = 0;
  float* gradient = nullptr;
  float* losses = nullptr;  ///< One for each node. Only their sum has a meaning.
};

/// e^-|score| to 4e-6, and on the host at least e^-30. It is a third of the all-pairs loss's time
/// there, so it clamps the bits, in one instruction, and takes a minimax polynomial.
ADVGPU_INLINE float small_exp(float score) {
#ifdef __CUDA_ARCH__
  return device_exp(-fabsf(score));
#else
  const float size = float_of(lesser(bits_of(score) & 0x7FFFFFFF, bits_of(30)));
  const float power = size * -std::numbers::log2e_v<float>;
  const float whole = 0x1.8p23F + power;  // Its low bits are the nearest integer.
  const float f = power - (whole - 0x1.8p23F);
  const float rest = 1 + f * (0.6931242F + f * (0.2402410F + f * (0.05590648F + f * 0.00958287F)));
  return float_of(bits_of(rest) + (bits_of(whole) << 23));
#endif
}

/// Returns sigmoid(score), and adds softplus(score) to linear + log(product). So one small_exp()
/// serves both, and one logarithm serves many scores. The product at most doubles.
ADVGPU_INLINE float take_score(float score, float small, float& linear, float& product) {
  linear += greater(score, 0.0F);
  product *= 1 + small;
  return quotient(score > 0 ? 1 : small, 1 + small);
}

/// Set in both ends of a negative pair. A sort by node leaves it alone.
inline constexpr Node kNegativePair = 0x80000000;

/// A pair's loss is attract * softplus(-score) + repel * softplus(score).
struct PairWeights {
  float attract = 0;
  float repel = 0;

  ADVGPU_INLINE float loss(float score) const {
    return attract * greater(-score, 0.0F) + repel * greater(score, 0.0F) +
           (attract + repel) * softplus(-fabsf(score));
  }
  ADVGPU_INLINE float slope(float score) const {
    const float small = small_exp(score);
    return quotient(score > 0 ? repel - attract * small : repel * small - attract, 1 + small);
  }
};

/// Scores each node's row of `own` against its partners' rows of `others`, and adds the gradient
/// by the own row. A partner that is not a node is skipped.
struct PairListsJob {
  TableShape shape;
  const float* own = nullptr;
  const float* others = nullptr;
  const std::uint64_t* offsets = nullptr;
  const Node* partners = nullptr;
  const float* weights = nullptr;  ///< If set, they scale each positive's attraction.
  PairWeights positive;
  float negative = 0;  ///< A negative's repulsion.
  float* gradient = nullptr;
  float* losses = nullptr;  ///< Each node's gains half of its list's: a pair is in two lists.

  /// Zero weights, and node 0, for a skipped partner.
  ADVGPU_INLINE PairWeights read(std::uint64_t entry, Node& partner) const {
    const Node marked = partners[entry];
    const bool skipped = (marked & ~kNegativePair) >= shape.nodes;
    const bool is_negative = (marked & kNegativePair) != 0;
    partner = skipped ? 0 : marked & ~kNegativePair;
    const float attract = positive.attract * (weights != nullptr ? weights[entry] : 1);
    return {skipped || is_negative ? 0 : attract,
            skipped ? 0 : (is_negative ? negative : positive.repel)};
  }
};

/// Where pairs are drawn to. The number of nodes stands for a missing end.
struct PairDraw {
  Node* sources;
  Node* targets;
  std::uint32_t nodes;
  std::uint64_t seed;
  const RoundState* round_state;

  ADVGPU_INLINE Node uniform(Purpose purpose, std::uint64_t item) const {
    return static_cast<Node>(RandomStream({seed, purpose, round_state->epoch}, item).below(nodes));
  }
};

/// For each of the sampled decoder's negatives.
struct DrawNodePairs {
  static constexpr std::uint32_t kPerNode = 5;

  PairDraw draw;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    draw.sources[index] = static_cast<Node>(index / kPerNode) | kNegativePair;
    draw.targets[index] = draw.uniform(Purpose::edge, index) | kNegativePair;
  }
};

/// For each slot: a positive pair of one walk, and a negative for it.
struct DrawWindowPairs {
  PairDraw draw;
  const Node* walks;
  std::uint32_t length;
  std::uint32_t window;   ///< Below the length.
  std::uint32_t centers;  ///< A walk's first positions, which are paired with their windows.

  ADVGPU_INLINE std::uint32_t center_slots() const { return lesser(2 * window, length - 1); }

  ADVGPU_INLINE void operator()(std::uint64_t slot) const {
    const std::uint64_t list = slot / center_slots();
    const Node* walk = walks + list / centers * length;
    const auto center = static_cast<std::uint32_t>(list % centers);
    const std::uint32_t first =
        lesser(greater(center, window) - window, length - 1 - center_slots());
    std::uint32_t other = first + static_cast<std::uint32_t>(slot % center_slots());
    if (other >= center) ++other;
    // Only an isolated node's walk ends early, and its restarts would say nothing.
    const bool paired =
        walk[length - 1] != kMasked && greater(center, other) - lesser(center, other) <= window;
    const Node source = paired || centers == 1 ? walk[center] : draw.nodes;
    draw.sources[2 * slot] = source;
    draw.targets[2 * slot] = paired ? walk[other] : draw.nodes;
    draw.sources[2 * slot + 1] = source | kNegativePair;
    draw.targets[2 * slot + 1] =
        (paired ? draw.uniform(Purpose::negative, slot) : draw.nodes) | kNegativePair;
  }
};

/// For each node, and one more: where its run starts among pair ends that are sorted by node.
struct FindListOffsets {
  const Node* ends;
  std::uint64_t count;
  std::uint64_t* offsets;

  ADVGPU_INLINE void operator()(std::uint64_t node) const {
    std::uint64_t below = 0;
    for (std::uint64_t left = count; left > 0; left /= 2) {
      const std::uint64_t half = left - left / 2;
      below += (ends[below + half - 1] & ~kNegativePair) < node ? half : 0;
    }
    offsets[node] = below;
  }
};

}  // namespace advgpu::kernels
