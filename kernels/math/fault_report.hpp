// How a kernel that checks its input reports the first fault.
#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace advgpu::kernels {

enum class GraphFault : std::uint32_t {
  offsets,
  neighbor_range,
  order,
  self_loop,
  weight,
  asymmetry,
};

/// Keeps the lowest of the (fault, node) codes, so the report does not depend on the schedule.
struct FaultReport {
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};

  std::uint64_t* code;

  ADVGPU_INLINE void operator()(GraphFault fault, std::uint64_t node) const {
    keep_lowest(static_cast<std::uint64_t>(fault) << 32 | node);
  }

  ADVGPU_INLINE void keep_lowest(std::uint64_t found) const {
#ifdef __CUDA_ARCH__
    // If most elements report, this look keeps them from queueing at one address.
    if (found >= *static_cast<volatile std::uint64_t*>(code)) return;
    atomicMin(reinterpret_cast<unsigned long long*>(code), found);
#else
    std::uint64_t seen = __atomic_load_n(code, __ATOMIC_RELAXED);
    while (found < seen && !__atomic_compare_exchange_n(code, &seen, found, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
#endif
  }
};

}  // namespace advgpu::kernels
