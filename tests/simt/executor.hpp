// Runs a CUDA kernel on the host: one block at a time, its threads as fibers.
//
// Each lane runs until it blocks, and each warp until it reaches the block's barrier, so a missing
// barrier shows as a wrong result in one of the two orders. Shared memory starts as NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <source_location>

#include "kernels/cuda/packed.hpp"
#include "tests/simt/warp_ops.hpp"

namespace advgpu::simulated {

inline constexpr std::uint32_t kMaxBlockThreads = 1024;

/// Of blocks, warps and lanes alike. It starts as reverse if ADVGPU_SIMT_REVERSE is set.
enum class Order { forward, reverse };
Order& order();

/// Copies a launch's argument, and returns what each thread then runs.
using BindArgument = std::function<void()> (*)(const void* kernel, const void* argument);

/// Tells cudaLaunchKernel how to call a kernel, as nvcc's own stubs do.
void register_kernel(const void* kernel, BindArgument bind, std::source_location site);

/// Throws a Refusal at a kernel's first fault.
void run_grid(kernels::cuda::LaunchShape shape, const std::function<void()>& kernel);

// The rest is for the running thread.

struct Position {
  int thread = 0;
  std::uint32_t threads = 0;
  std::uint32_t block = 0;
  std::uint32_t blocks = 0;
};

const Position& position();
void* shared_memory(std::size_t bytes);

enum class Space { shared, shared_or_device };

/// Faults unless the bytes are aligned to their number and lie in the space.
void check_access(const void* address, std::size_t bytes, Space space);

void block_barrier(std::source_location site);

/// Waits for all 32 lanes at the same site. `resolve` then runs once, on their `operands`.
using Resolve = void (*)(const Lanes<void*>& operands);
void warp_operation(void* operands, Resolve resolve, std::source_location site);

}  // namespace advgpu::simulated
