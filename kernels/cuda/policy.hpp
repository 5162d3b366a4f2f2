// The launch shapes that a card may prefer otherwise. No result depends on any of them; a shape
// that fixes the order of a sum is a constant in its kernel's file.
#pragma once

#include <cstdint>

#include "kernels/device.hpp"

namespace advgpu::kernels::cuda {

struct LaunchPolicy {
  /// One thread takes one walk, and it takes this many to hide their memory latency.
  std::uint32_t round_walks = 1 << 17;
  std::uint32_t walk_threads = 128;  ///< In a block: whole warps, and at most 256.
  /// A tile's block takes at least this much shared memory. With more, fewer tiles are in flight,
  /// and a row is likelier to be still in the L2 when it is updated.
  std::uint32_t tile_shared_kib = 0;
  std::uint32_t tile_prefetch = 1;  ///< Whether a tile asks the L2 for all of its rows at once.
  /// Whether the L2 adds a lone row's update, so that the tile does not read the row again.
  std::uint32_t update_in_l2 = 0;
  /// Whether the next round's walks and sort run during this round's steps.
  std::uint32_t overlap_rounds = 0;
  std::uint32_t update_blocks = 16;  ///< For each multiprocessor, to apply the repeated rows.
  /// For each multiprocessor, when a search has few queries. Each block fills lists of its own.
  std::uint32_t neighbor_blocks = 2;
};

/// Another value worth trying for one member.
struct PolicyChoice {
  const char* name;
  std::uint32_t LaunchPolicy::* member;
  std::uint32_t value;
};

/// The tests and the benchmarks go through them all.
inline constexpr PolicyChoice kPolicyChoices[] = {
    {"round_walks", &LaunchPolicy::round_walks, 1 << 16},
    {"round_walks", &LaunchPolicy::round_walks, 1 << 18},
    {"round_walks", &LaunchPolicy::round_walks, 1 << 19},
    {"walk_threads", &LaunchPolicy::walk_threads, 32},
    {"walk_threads", &LaunchPolicy::walk_threads, 64},
    {"walk_threads", &LaunchPolicy::walk_threads, 256},
    {"tile_shared_kib", &LaunchPolicy::tile_shared_kib, 48},
    {"tile_shared_kib", &LaunchPolicy::tile_shared_kib, 64},
    {"tile_shared_kib", &LaunchPolicy::tile_shared_kib, 96},
    {"tile_prefetch", &LaunchPolicy::tile_prefetch, 0},
    {"update_in_l2", &LaunchPolicy::update_in_l2, 1},
    {"overlap_rounds", &LaunchPolicy::overlap_rounds, 1},
    {"update_blocks", &LaunchPolicy::update_blocks, 8},
    {"update_blocks", &LaunchPolicy::update_blocks, 64},
    {"neighbor_blocks", &LaunchPolicy::neighbor_blocks, 1},
    {"neighbor_blocks", &LaunchPolicy::neighbor_blocks, 4},
};

/// Of a CUDA back end. What is already recorded keeps its shapes.
LaunchPolicy& launch_policy(Backend& backend);

}  // namespace advgpu::kernels::cuda
