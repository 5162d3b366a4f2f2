// Lists of arcs in a back end's memory, and the sort that makes rows of them.
#pragma once

#include <bit>
#include <cstdint>

#include "advgpu/names.hpp"
#include "kernels/buffer.hpp"
#include "kernels/graphs.hpp"

namespace advgpu {

struct Arcs {
  Arcs() = default;
  Arcs(kernels::Arena arena, std::uint64_t count, bool weighted)
      : sources(arena, count), targets(arena, count), weights(arena, weighted ? count : 0) {}

  kernels::Buffer<NodeId> sources;
  kernels::Buffer<NodeId> targets;
  kernels::Buffer<float> weights;

  std::uint64_t size() const { return sources.size(); }
  kernels::ArcsRef ref() const { return {sources.data(), targets.data(), weights.data()}; }
};

/// Returns the arcs reversed, and sorted stably by their new sources. So arcs that were in order of
/// source come out in order of both ends. `weights` may be null.
inline Arcs reversed_arcs(kernels::Arena arena, std::uint32_t nodes, std::uint64_t count,
                          const NodeId* sources, const NodeId* targets, const float* weights) {
  kernels::Backend& backend = arena.backend();
  const int key_bits = static_cast<int>(std::bit_width(nodes));
  Arcs out(arena, count, weights != nullptr);
  if (count == 0) return out;
  const kernels::Buffer<std::byte> scratch(arena, backend.sort_scratch_bytes(count, key_bits));
  if (!arena.allocates()) return out;
  const auto sort_by_target = [&](const void* values, void* sorted) {
    backend.sort({targets, static_cast<const std::uint32_t*>(values), out.sources.data(),
                  static_cast<std::uint32_t*>(sorted), count, key_bits, scratch.data()});
  };
  sort_by_target(sources, out.targets.data());
  if (weights != nullptr) sort_by_target(weights, out.weights.data());
  return out;
}

/// Returns where each node's row begins, and the last one ends, in arcs that are sorted by source.
inline kernels::Buffer<std::uint64_t> row_offsets(kernels::Arena arena, std::uint32_t nodes,
                                                  const Arcs& arcs) {
  kernels::Buffer<std::uint64_t> offsets(arena, nodes + std::size_t{1});
  if (!arena.allocates()) return offsets;
  arena.backend().graphs().for_each(
      offsets.size(), kernels::FindOffsets{arcs.sources.data(), arcs.size(), offsets.data()});
  return offsets;
}

}  // namespace advgpu
