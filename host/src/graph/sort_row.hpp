// Stable sorts of one node's arcs by their top 32 bits. Most rows are so short that a comparison
// sort would spend its time on mispredicted branches.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "host/src/graph/vector_clones.hpp"

namespace advgpu {

inline constexpr std::size_t kShortRow = 160;

/// For each of `count` keys, the number of smaller ones. Both arrays have room for kShortRow.
ADVGPU_VECTOR_CLONES static void rank_keys(const std::int32_t* keys, std::size_t count,
                                           std::int32_t* ranks) {
  constexpr std::size_t kLanes = 16;
  static_assert(kShortRow % kLanes == 0);
  for (std::size_t first = 0; first < count; first += kLanes) {
    std::array<std::int32_t, kLanes> smaller{};
    for (std::size_t other = 0; other < count; ++other) {
#pragma omp simd
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        smaller[lane] += keys[first + lane] > keys[other] ? 1 : 0;
      }
    }
    for (std::size_t lane = 0; lane < kLanes; ++lane) ranks[first + lane] = smaller[lane];
  }
}

template <typename Arc>
class RowSorter {
 public:
  explicit RowSorter(std::uint32_t largest_key) : largest_key_(largest_key) {}

  /// The result lies in `arcs`, or in this sorter until the next call.
  std::span<Arc> sort(std::span<Arc> arcs) {
    if (spare_.size() < arcs.size()) spare_.resize(arcs.size());
    const std::span spare(spare_.data(), arcs.size());
    return arcs.size() <= kShortRow ? by_rank(arcs, spare) : by_digits(arcs, spare);
  }

 private:
  static std::uint32_t key(Arc arc) {
    return static_cast<std::uint32_t>(arc >> (8 * sizeof(Arc) - 32));
  }

  std::span<Arc> by_rank(std::span<const Arc> arcs, std::span<Arc> sorted) {
    const std::size_t count = arcs.size();
    // If the keys leave room, each key's position goes in its low bits, so that no two keys tie.
    const bool distinct = largest_key_ >> 24 == 0;
    for (std::uint32_t at = 0; at < count; ++at) {
      const std::uint32_t bits = distinct ? key(arcs[at]) << 8 | at : key(arcs[at]);
      // x86 has only signed comparisons.
      keys_[at] = static_cast<std::int32_t>(bits ^ 0x80000000);
    }
    rank_keys(keys_.data(), count, ranks_.data());
    if (!distinct) {
      std::array<std::uint8_t, kShortRow> ties{};
      for (std::size_t at = 0; at < count; ++at) ranks_[at] += ties[ranks_[at]]++;
    }
    for (std::size_t at = 0; at < count; ++at) sorted[ranks_[at]] = arcs[at];
    return sorted;
  }

  std::span<Arc> by_digits(std::span<Arc> arcs, std::span<Arc> spare) const {
    for (int shift = 0; shift < 32 && largest_key_ >> shift != 0; shift += 8) {
      std::array<std::size_t, 256> next{};
      for (const Arc arc : arcs) ++next[key(arc) >> shift & 255];
      std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
      for (const Arc arc : arcs) spare[next[key(arc) >> shift & 255]++] = arc;
      std::swap(arcs, spare);
    }
    return arcs;
  }

  std::uint32_t largest_key_;
  std::array<std::int32_t, kShortRow> keys_{};
  std::array<std::int32_t, kShortRow> ranks_{};
  std::vector<Arc> spare_;
};

}  // namespace advgpu
