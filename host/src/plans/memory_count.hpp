// How much memory a job needs, found by building it on an arena that only counts.
#pragma once

#include "advgpu/memory.hpp"
#include "host/src/system/host_memory.hpp"
#include "kernels/arena.hpp"

namespace advgpu {

/// `build(arena)` constructs all that the job holds at once.
template <typename Build>
MemoryNeed count_memory(kernels::Backend& backend, Build build) {
  // This covers fault codes, partial sums and the like, which no component keeps.
  constexpr std::uint64_t kPassingBytes = 64 << 10;
  kernels::Tally tally;
  build(kernels::Arena(backend, tally));
  return {tally.peak + kPassingBytes, tally.host_peak};
}

inline void require_training_memory(kernels::Backend& backend, MemoryNeed need) {
  // A caller's allocator may draw on a pool that the system counts as used.
  if (backend.has_memory_hook()) need.working = 0;
  if (!backend.is_device()) return require_host_memory(need.working + need.host, "training");
  require_memory(need.working, backend.free_device_bytes(), "training", backend.name());
  require_host_memory(need.host, "training");
}

}  // namespace advgpu
