#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "advgpu/errors.hpp"
#include "kernels/cuda/runtime.hpp"

namespace advgpu::kernels::cuda {

inline cudaStream_t native(Stream stream) { return static_cast<cudaStream_t>(stream.handle); }

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  // The exception reports it, so the caller's own cudaGetLastError() should not.
  cudaGetLastError();
  const std::string cause = std::string("CUDA failed ") + doing + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(cause);
  throw DeviceError(cause);
}

}  // namespace advgpu::kernels::cuda
