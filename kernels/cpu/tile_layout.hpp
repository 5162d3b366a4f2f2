// A tile as the CPU computes it. A walk often returns to a node, so each node is one row, with the
// sum of its visits' weights. Bit masks then say which products the window needs at all.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/cpu/tile_plan.hpp"

namespace advgpu::kernels::cpu {

/// The products work on this many rows at once.
inline constexpr int kBlockRows = 4;
inline constexpr int kBlockPairs = kBlockRows * kBlockRows;

/// The scores, weights and slopes of one block of targets, by context and then by target. Any
/// vector width is thus filled, however few the targets are.
using Panel = float[kTileSlots * kBlockRows];

inline constexpr int kTilePanels = kTileWalk / kBlockRows;

/// Returns the first bit of each block in which `rows` has any.
ADVGPU_INLINE std::uint64_t block_starts(std::uint64_t rows) {
  static_assert(kBlockRows == 4);
  rows |= rows >> 2;
  return (rows | rows >> 1) & 0x1111'1111'1111'1111;
}

struct TileLayout {
  int targets = 0;         ///< Distinct nodes of the walk. They are the first contexts too.
  int first_negative = 0;  ///< `targets`, rounded up to a block.
  int contexts = 0;
  std::array<int, kTileSlots> slot{};  ///< Of each context; -1 for padding.
  /// The walk's contexts that a block of targets pairs with, and so the other way round too.
  std::array<std::uint64_t, kTilePanels> partners{};
  alignas(64) Panel weights[kTilePanels];

  int panels() const { return first_negative / kBlockRows; }

  std::uint64_t target_mask() const { return (std::uint64_t{1} << targets) - 1; }

  std::uint64_t negative_mask() const {
    return ((std::uint64_t{1} << (contexts - first_negative)) - 1) << first_negative;
  }

  ADVGPU_INLINE float& weight(unsigned target, unsigned context) {
    return weights[target / kBlockRows][context * kBlockRows + target % kBlockRows];
  }

  ADVGPU_INLINE void build(const Node* tile, const SlotPlan* plans, TileWeights rule) {
    std::array<int, kTileWalk> row_of{};
    std::uint64_t present = 0;
    int rows = 0;
    for (int a = 0; a < kTileWalk; ++a) {
      if (tile[a] == kMasked) continue;
      present |= std::uint64_t{1} << a;
      const auto first = static_cast<int>(plans[a].first_visit);
      slot[rows] = a;
      row_of[a] = rows;
      row_of[a] = row_of[first];
      rows += first == a ? 1 : 0;
    }
    targets = rows;
    first_negative = contexts = round_up(targets, kBlockRows);
    std::fill(slot.begin() + targets, slot.end(), -1);
    std::fill_n(&weights[0][0], panels() * std::size(weights[0]), 0.0F);
    weigh_positives(row_of, present, rule);
    weigh_negatives(tile, row_of, present, rule);
  }

 private:
  ADVGPU_INLINE void weigh_positives(const std::array<int, kTileWalk>& row_of,
                                     std::uint64_t present, TileWeights rule) {
    // The weight of positions a and b is to_target[a][to_context[b]].
    std::array<float*, kTileWalk> to_target;
    std::array<std::size_t, kTileWalk> to_context;
    // Each position's row as a bit, between margins as wide as any window.
    std::array<std::uint64_t, std::size_t{3} * kTileWalk> padded_bits{};
    std::uint64_t* const bits = padded_bits.data() + kTileWalk;
    for (int a = 0; a < kTileWalk; ++a) {
      to_target[a] = &weight(row_of[a], 0);
      to_context[a] = std::size_t{kBlockRows} * row_of[a];
      bits[a] = (present >> a & 1) << row_of[a];
    }
    std::array<std::uint64_t, kTileWalk> reached{};
    for (int distance = 1; distance <= std::min(rule.window, kTileWalk - 1); ++distance) {
      const float share = rule.positive(distance);
      for (std::uint64_t left = present & present >> distance; left != 0; left &= left - 1) {
        const int a = std::countr_zero(left);
        to_target[a][to_context[a + distance]] += share;
      }
#pragma omp simd
      for (int a = 0; a < kTileWalk; ++a) reached[a] |= bits[a - distance] | bits[a + distance];
    }
    partners.fill(0);
    for (int a = 0; a < kTileWalk; ++a) {
      if (bits[a] != 0) partners[row_of[a] / kBlockRows] |= reached[a];
    }
    add_reversed_pairs();
  }

  /// Each positive pair counts in both directions, so the weights are added to their transpose.
  ADVGPU_INLINE void add_reversed_pairs() {
    for (int a = 0; a < targets; a += kBlockRows) {
      const std::uint64_t up_to_diagonal = (std::uint64_t{2} << a) - 1;
      for (auto left = block_starts(partners[a / kBlockRows]) & up_to_diagonal; left != 0;
           left &= left - 1) {
        const int b = std::countr_zero(left);
        float below[kBlockPairs];
        float above[kBlockPairs];
        std::copy_n(&weight(a, b), kBlockPairs, below);
        std::copy_n(&weight(b, a), kBlockPairs, above);
        add_transposed(&weight(a, b), above);
        if (a != b) add_transposed(&weight(b, a), below);
      }
    }
  }

  ADVGPU_INLINE static void add_transposed(float* to, const float* block) {
#pragma omp simd
    for (int i = 0; i < kBlockRows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < kBlockRows; ++j) to[j * kBlockRows + i] += block[i * kBlockRows + j];
    }
  }

  ADVGPU_INLINE void weigh_negatives(const Node* tile, const std::array<int, kTileWalk>& row_of,
                                     std::uint64_t present, TileWeights rule) {
    std::array<float, kTileWalk> row_weights{};
    std::array<Node, kTileWalk> row_nodes{};
    for (int a = 0; a < kTileWalk; ++a) row_weights[row_of[a]] += rule.negative(a, present);
    for (int row = 0; row < targets; ++row) row_nodes[row] = tile[slot[row]];
    for (int b = kTileWalk; b < kTileSlots; ++b) {
      const Node negative = tile[b];
      if (negative == kMasked) continue;
      for (int first = 0; first < targets; first += kBlockRows) {
        float* const block = &weight(first, contexts);
#pragma omp simd
        for (int i = 0; i < kBlockRows; ++i) {
          const float share = row_weights[first + i];
          block[i] = row_nodes[first + i] == negative ? 0 : share;
        }
      }
      slot[contexts++] = b;
    }
  }
};

}  // namespace advgpu::kernels::cpu
