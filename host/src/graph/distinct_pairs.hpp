// Draws pairs of nodes without repeats, in parallel and in linear time.
//
// A pair is drawn for every position of the result. If several positions get the same pair, the
// lowest keeps it, and the others draw again in the next round. So the result does not depend on
// the threads' timing.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/graph.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/system/host_memory.hpp"
#include "host/src/system/threads.hpp"
#include "kernels/math/random.hpp"

namespace advgpu {

/// A lock-free hash table from each pair to the lowest position that holds it.
class PairOwners {
 public:
  static constexpr std::uint32_t kNobody = 0xFFFFFFFF;

  /// Borrows `pairs`, in which an owner's pair must not change.
  PairOwners(std::span<const Edge> pairs, bool directed) : pairs_(pairs), directed_(directed) {
    reserve_huge(slots_, 2 * pairs.size());
    slots_.assign(2 * pairs.size(), kNobody);
  }

  void prefetch(std::uint32_t position) const { __builtin_prefetch(&slots_[home(key(position))]); }

  /// Claims the pair at `position`. Returns the position that must draw again, which is this one or
  /// the pair's earlier owner, or kNobody if the pair is new.
  std::uint32_t claim(std::uint32_t position) {
    const std::uint64_t wanted = key(position);
    for (std::size_t at = home(wanted);; at = at + 1 == slots_.size() ? 0 : at + 1) {
      const std::atomic_ref slot(slots_[at]);
      std::uint32_t owner = slot.load();
      while (owner == kNobody || key(owner) == wanted) {
        if (owner < position) return position;
        if (slot.compare_exchange_weak(owner, position)) return owner;
      }
    }
  }

 private:
  std::uint64_t key(std::uint32_t position) const {
    auto [high, low] = pairs_[position];
    if (!directed_ && high < low) std::swap(high, low);
    return std::uint64_t{high} << 32 | low;
  }

  std::size_t home(std::uint64_t pair) const {
    constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    const std::uint64_t mixed = pair * kGoldenRatio;
    return kernels::scale_bits((mixed ^ mixed >> 32) * kGoldenRatio, slots_.size());
  }

  std::span<const Edge> pairs_;
  std::vector<std::uint32_t> slots_;
  bool directed_;
};

struct PairRequest {
  std::uint64_t count = 0;
  bool directed = false;   ///< Whether a pair differs from its reverse.
  kernels::StreamKey key;  ///< The rounds use its epoch and those after it.
  unsigned threads = 0;
};

/// `draw(position, round, random)` returns an Edge.
template <typename Draw>
std::vector<Edge> draw_distinct_pairs(const PairRequest& request, const Draw& draw) {
  if (request.count >= PairOwners::kNobody) {
    throw OptionError(fmt::format("cannot draw {} pairs of nodes: the limit is {}", request.count,
                                  PairOwners::kNobody - 1));
  }
  // The pairs, their table of owners, and the positions that are pending.
  require_host_memory(20 * request.count, fmt::format("drawing {} pairs of nodes", request.count));
  const int threads = resolve_threads(request.threads);
  std::vector<Edge> pairs;
  resize_huge(pairs, request.count, threads);
  PairOwners owners(pairs, request.directed);
  std::vector<std::uint32_t> pending(request.count);
  std::iota(pending.begin(), pending.end(), 0);

  // Uniform draws collect even the last of n possible pairs in about n ln n tries.
  const std::uint64_t budget = 40 * request.count + 1000;
  std::uint64_t tries = 0;
  kernels::StreamKey key = request.key;
  for (std::uint32_t round = 0; !pending.empty(); ++round, ++key.epoch) {
    tries += pending.size();
    if (tries > budget) {
      throw OptionError(
          fmt::format("found only {} distinct pairs of nodes, of {}: ask for fewer, or less skew",
                      request.count - pending.size(), request.count));
    }
    constexpr std::size_t kChunk = 4096;
    constexpr std::size_t kLookAhead = 16;
    const auto draw_again = [&](std::size_t i) {
      kernels::RandomStream random(key, pending[i]);
      pairs[pending[i]] = draw(pending[i], round, random);
    };
    parallel_tasks(pending.size(), threads, draw_again, kChunk);
    parallel_ranges(pending.size(), kChunk, threads, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        if (i + kLookAhead < end) owners.prefetch(pending[i + kLookAhead]);
        pending[i] = owners.claim(pending[i]);
      }
    });
    std::erase(pending, PairOwners::kNobody);
  }
  return pairs;
}

/// The number of unordered pairs of different nodes.
inline std::uint64_t pairs_among(std::uint64_t nodes) { return nodes * (nodes - 1) / 2; }

}  // namespace advgpu
