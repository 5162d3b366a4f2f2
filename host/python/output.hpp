#pragma once

#ifdef ADVGPU_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <algorithm>
#include <limits>
#include <memory>
#include <new>
#include <string>

#include "advgpu/context.hpp"
#include "advgpu/errors.hpp"
#include "binding.hpp"

namespace advgpu::python {

inline std::shared_ptr<void> allocate_on_gpu([[maybe_unused]] std::size_t bytes,
                                             [[maybe_unused]] int device) {
#ifdef ADVGPU_HAS_CUDA
  // The thread's current device is PyTorch's too, so it is put back.
  int previous = device;
  cudaGetDevice(&previous);
  void* pointer = nullptr;
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) status = cudaMalloc(&pointer, bytes);
  cudaSetDevice(previous);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory("the result does not fit on the GPU");
  if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
  return {pointer, cudaFree};  // It waits for any stream that still reads the memory.
#else
  throw DeviceError("this build has no CUDA");
#endif
}

/// From either kind of memory. It waits for the default stream.
inline void copy_to_host(void* to, std::span<const std::byte> from, [[maybe_unused]] Memory memory,
                         int) {
#ifdef ADVGPU_HAS_CUDA
  if (memory == Memory::device) {
    const cudaError_t status = cudaMemcpy(to, from.data(), from.size(), cudaMemcpyDefault);
    if (status != cudaSuccess) throw DeviceError(cudaGetErrorString(status));
    return;
  }
#endif
  std::ranges::copy(from, static_cast<std::byte*>(to));
}

/// Memory for the library to fill, which then goes to Python without a copy.
template <typename T>
class Output {
 public:
  /// With a `gpu` index it lies on that device.
  Output(std::size_t rows, std::size_t columns, std::optional<int> gpu)
      : gpu_(gpu),
        memory_(allocate(rows, columns, gpu)),
        view_{static_cast<T*>(memory_.get()), rows, columns, columns,
              gpu ? Memory::device : Memory::host} {}

  MatrixView<T> view() const { return view_; }

  /// NumPy's array on the host, and a DLPack array on a GPU.
  nb::object to_python() const {
    const nb::capsule owner = keep(memory_);
    if (!gpu_) {
      return nb::ndarray<nb::numpy, Element<T>>(view_.data, {view_.rows, view_.columns}, owner)
          .cast();
    }
    return nb::ndarray<nb::array_api, Element<T>>(view_.data, {view_.rows, view_.columns}, owner,
                                                  {}, nb::dtype<Element<T>>(),
                                                  nb::device::cuda::value, *gpu_)
        .cast();
  }

 private:
  static std::shared_ptr<void> allocate(std::size_t rows, std::size_t columns,
                                        std::optional<int> gpu) {
    const auto too_large = [&] {
      return OutOfMemory("a result of " + std::to_string(rows) + " by " + std::to_string(columns) +
                         " numbers does not fit in memory");
    };
    constexpr std::size_t kMostElements = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T);
    if (columns != 0 && rows > kMostElements / columns) throw too_large();
    if (gpu) return allocate_on_gpu(rows * columns * sizeof(T), *gpu);
    try {
      return std::make_unique_for_overwrite<T[]>(rows * columns);
    } catch (const std::bad_alloc&) {
      throw too_large();
    }
  }

  std::optional<int> gpu_;
  std::shared_ptr<void> memory_;
  MatrixView<T> view_;
};

/// The GPU that a result stays on, if that is asked for and the work runs on one.
inline std::optional<int> result_gpu(const Context& context, const ContextOptions& options,
                                     bool keep_on_device) {
  if (!keep_on_device || context.memory() == Memory::host) return std::nullopt;
  return options.device_index;
}

}  // namespace advgpu::python
