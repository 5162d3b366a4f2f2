#pragma once

#include "advgpu/memory.hpp"
#include "host/src/host_memory.hpp"
#include "kernels/backend.hpp"

namespace advgpu {

/// For the arrays too small to count one by one.
inline constexpr std::uint64_t kSmallArrayBytes = std::uint64_t{1} << 20;

inline std::uint64_t table_bytes(std::uint64_t rows, std::uint64_t dim) {
  return rows * kernels::round_up(dim, kernels::kRowAlignment) * sizeof(float);
}

inline void require_training_memory(kernels::Backend& backend, MemoryNeed need) {
  // A caller's allocator may draw on a pool that the system counts as used.
  if (backend.has_memory_hook()) need.working = 0;
  if (!backend.is_device()) return require_host_memory(need.working + need.host, "training");
  require_memory(need.working, backend.free_device_bytes(), "training", backend.name());
  require_host_memory(need.host, "training");
}

}  // namespace advgpu
