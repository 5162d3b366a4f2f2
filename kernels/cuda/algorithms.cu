// Thrust's scan and reduction, with which a graph is built and prepared.
#include "kernels/cuda/thrust.cuh"
// That header configures Thrust, so it comes first.
#include <thrust/reduce.h>
#include <thrust/scan.h>

#include "kernels/cuda/launchers.hpp"

namespace advgpu::kernels::cuda {

/// With Thrust's own plus, CUB picks a tuning for Hopper that spills registers.
struct Plus {
  ADVGPU_INLINE std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const { return a + b; }
};

struct Larger {
  ADVGPU_INLINE double operator()(double a, double b) const { return greater(a, b); }
};

void launch_running_sums(Arena arena, std::uint64_t* values, std::uint64_t count, Stream stream) {
  run_thrust(arena, stream, "to scan", [=](const auto& policy) {
    thrust::inclusive_scan(policy, values, values + count, values, Plus{});
  });
}

double find_largest(Arena arena, const double* values, std::uint64_t count, Stream stream) {
  return run_thrust(arena, stream, "to reduce", [=](const auto& policy) {
    return thrust::reduce(policy, values, values + count, 0.0, Larger{});
  });
}

}  // namespace advgpu::kernels::cuda
