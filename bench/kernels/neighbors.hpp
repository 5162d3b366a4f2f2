#pragma once

#include "bench/kernels/inputs.hpp"

namespace advgpu::bench {

struct NeighborCase {
  kernels::TableShape shape;
  std::uint32_t queries = shape.nodes;
  std::uint32_t k = 5;
  /// If not 0, each row is a near-duplicate of one of this many, which tensor cores cannot tell
  /// apart.
  std::uint32_t clusters = 0;
};

/// Reports the whole search on resident rows.
void time_neighbors(Run& run, NeighborCase test);

}  // namespace advgpu::bench
