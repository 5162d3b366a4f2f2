// Converts node ids from and to the 64-bit integers that callers may have.
#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace advgpu::kernels {

/// For each id. A plain cast would wrap a bad id round to some node.
struct NarrowIds {
  static constexpr Node kOutOfRange = kMasked - 1;

  const std::int64_t* wide;
  Node* ids;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::int64_t id = wide[index];
    ids[index] = id >= -1 && id < kOutOfRange ? static_cast<Node>(id) : kOutOfRange;
  }
};

/// For each id.
struct WidenIds {
  const Node* ids;
  std::int64_t* wide;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    wide[index] = ids[index] == kMasked ? -1 : std::int64_t{ids[index]};
  }
};

}  // namespace advgpu::kernels
