// This header names nothing of CUDA's, since Thrust may include the real headers.
#pragma once

#include <functional>

#include "kernels/cuda/runtime.hpp"

namespace advgpu::simulated {

/// Queues one of Thrust's algorithms, and throws as a failed launch of its kernels would.
void launch_algorithm(kernels::cuda::Stream stream, const char* doing,
                      std::function<void()> algorithm);

}  // namespace advgpu::simulated
