// Where positive pairs come from. Each sampler fills one row: target, context, then negatives.
#pragma once

#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/round_state.hpp"
#include "kernels/math/shuffle.hpp"

namespace advgpu::kernels {

struct PairRows {
  Node* pairs;
  std::uint32_t negatives;
  const AliasEntry* negative_table;
  std::uint32_t nodes;
  std::uint64_t seed;
  const RoundState* round_state;

  /// `number` counts the epoch's pairs.
  ADVGPU_INLINE void write(std::uint64_t index, std::uint64_t number, Node target,
                           Node context) const {
    Node* const row = pairs + index * (2 + negatives);
    const bool masked = target == kMasked || context == kMasked;
    row[0] = masked ? kMasked : target;
    row[1] = masked ? kMasked : context;
    RandomStream random({seed, Purpose::negative, round_state->epoch}, number);
    for (std::uint32_t k = 0; k < negatives; ++k) {
      row[2 + k] = masked ? kMasked : draw_alias(negative_table, nodes, random.bits());
    }
  }
};

/// The ordered pairs within a window of a block of walks, in a shuffled order.
struct DrawWalkPairs {
  PairRows out;
  const Node* walks;
  std::uint32_t length;
  std::uint32_t window;  ///< Below the length.

  ADVGPU_INLINE std::uint64_t pairs_per_walk() const {
    return std::uint64_t{window} * (2 * length - window - 1);
  }

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const RoundState& round_state = *out.round_state;
    const std::uint64_t place = round_state.first_pair + index;
    if (place >= round_state.pair_order.size()) return out.write(index, 0, kMasked, kMasked);
    const std::uint64_t pair = round_state.pair_order(place);
    const Node* walk = walks + pair / pairs_per_walk() * length;
    auto position = static_cast<std::uint32_t>(pair % pairs_per_walk() / 2);
    std::uint32_t distance = 1;
    for (; position >= length - distance; ++distance) position -= length - distance;
    const bool forward = pair % 2 == 0;
    out.write(index, round_state.first_walk * pairs_per_walk() + pair,
              walk[position + (forward ? 0 : distance)], walk[position + (forward ? distance : 0)]);
  }
};

/// LINE's pairs: edges by weight. A directed one is reversed half of the time, as walks are.
struct DrawEdgePairs {
  PairRows out;
  GraphRef graph;
  const AliasEntry* sources;  ///< By the weight of their edges.
  std::uint64_t epoch_pairs;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t number = out.round_state->first_pair + index;
    if (number >= epoch_pairs) return out.write(index, 0, kMasked, kMasked);
    RandomStream random({out.seed, Purpose::edge, out.round_state->epoch}, number);
    const Node from = draw_alias(sources, graph.nodes, random.bits());
    const Node to = graph.neighbors[graph.draw_edge(graph.row(from), random.bits())];
    const bool reversed = graph.directed && number % 2 == 1;
    out.write(index, number, reversed ? to : from, reversed ? from : to);
  }
};

/// An epoch's pairs come from its blocks of walks in turn. LINE's are one block with no walks.
struct PairBlocks {
  std::uint64_t seed = 0;
  std::uint32_t count = 1;
  std::uint32_t walks = 0;  ///< The number in each block.
  std::uint64_t pairs = 0;  ///< The number in each block.

  ADVGPU_INLINE void enter(RoundState& round_state, std::uint32_t block) const {
    round_state.first_walk = std::uint64_t{block} * walks;
    round_state.pair_order = {{seed, Purpose::pair_order, round_state.epoch}, block, pairs};
  }
};

/// Sets the round state, and keeps the walks if they are of the same block.
struct SeekPairs {
  RoundState* round_state;
  RoundState value;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const {
    const bool at_hand = round_state->walks_at_hand && round_state->epoch == value.epoch &&
                         round_state->first_walk == value.first_walk;
    *round_state = value;
    round_state->walks_at_hand = at_hand;
  }
};

/// Moves past the pairs that were just drawn, and from a block's end to the next one's start.
struct PassPairs {
  RoundState* round_state;
  PairBlocks blocks;
  std::uint64_t count;

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const {
    RoundState& state = *round_state;
    state.first_pair += count;
    state.walks_at_hand = state.first_pair < blocks.pairs;
    if (state.walks_at_hand) return;
    const auto next = static_cast<std::uint32_t>(state.first_walk / greater(blocks.walks, 1U)) + 1;
    state.first_pair = 0;
    state.epoch += next / blocks.count;
    blocks.enter(state, next % blocks.count);
  }
};

}  // namespace advgpu::kernels
