// The only way to Thrust's GPU system. The tests put a header of the same name first on the include
// path, which gives the same algorithms Thrust's host system.
#pragma once

// Thrust would otherwise compile each kernel twice, for 32-bit and for 64-bit counts.
#define THRUST_FORCE_64_BIT_OFFSET_TYPE
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system/system_error.h>

#include "kernels/arena.hpp"
#include "kernels/cuda/check.cuh"

namespace advgpu::kernels::cuda {

/// Gives Thrust its scratch. A release is ordered on the stream, after the kernels that use it.
struct ThrustScratch {
  using value_type = char;

  Arena arena;

  char* allocate(std::ptrdiff_t bytes) const { return static_cast<char*>(arena.allocate(bytes)); }
  void deallocate(char* pointer, std::size_t bytes) const { arena.release(pointer, bytes); }
};

/// Calls `algorithm` with an execution policy for the stream. It waits only if the algorithm
/// returns a value.
template <typename Algorithm>
auto run_thrust(Arena arena, Stream stream, const char* doing, Algorithm algorithm) {
  ThrustScratch scratch{arena};
  try {
    return algorithm(thrust::cuda::par_nosync(scratch).on(native(stream)));
  } catch (const thrust::system::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), doing);
    throw;
  }
}

}  // namespace advgpu::kernels::cuda
