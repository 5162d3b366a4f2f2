// The host memory that graphs take, for refusing those that cannot fit.
#pragma once

#include <cstdint>

namespace advgpu {

/// The bytes that a numeric name takes in Names: its digits, and the offset of their end.
inline constexpr std::uint64_t kNumberedNameBytes = 16;

/// What Graph's constructor allocates.
inline std::uint64_t graph_building_bytes(std::uint64_t nodes, std::uint64_t edges, bool weighted,
                                          bool directed) {
  return 8 * nodes + edges * (directed ? 1 : 2) * (weighted ? 10 : 6);
}

}  // namespace advgpu
