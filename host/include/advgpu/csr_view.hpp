#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "advgpu/matrix.hpp"
#include "advgpu/names.hpp"

namespace advgpu {

/// A borrowed graph in compressed sparse rows (CSR), in host or device memory.
///
/// The neighbours of node i are neighbors[offsets[i]] to neighbors[offsets[i + 1] - 1]. They must
/// ascend strictly, and must not include i. Weights must be positive and finite. An undirected
/// graph must list each edge from both ends, with the same weight.
struct CsrView {
  std::size_t nodes = 0;
  std::variant<const std::uint64_t*, const std::uint32_t*> offsets;  ///< nodes + 1 values.
  const NodeId* neighbors = nullptr;
  const float* weights = nullptr;  ///< One for each neighbour, or null for an unweighted graph.
  bool directed = false;
  Memory memory = Memory::host;
};

}  // namespace advgpu
