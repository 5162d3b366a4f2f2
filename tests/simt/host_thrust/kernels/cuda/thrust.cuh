// kernels/cuda/thrust.cuh, on Thrust's host system. An algorithm takes its turn on the simulated
// stream, and only then can it touch the device's memory.
#pragma once

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <thrust/system/cpp/execution_policy.h>

#include <memory>
#include <type_traits>

#include "kernels/buffer.hpp"
#include "tests/simt/api/algorithms.hpp"

namespace advgpu::kernels::cuda {

template <typename Algorithm>
auto run_thrust(Arena arena, Stream stream, const char* doing, Algorithm algorithm) {
  // On a card the algorithms need scratch, so this allocation must be able to fail here too.
  const Buffer<std::byte> scratch(arena, 256);
  using Result = decltype(algorithm(thrust::cpp::par));
  if constexpr (std::is_void_v<Result>) {
    simulated::launch_algorithm(stream, doing, [=] { algorithm(thrust::cpp::par); });
  } else {
    const auto result = std::make_shared<Result>();
    simulated::launch_algorithm(stream, doing, [=] { *result = algorithm(thrust::cpp::par); });
    runtime::wait(stream);
    return Result{*result};
  }
}

}  // namespace advgpu::kernels::cuda
