#pragma once

#ifdef ADVGPU_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <memory>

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

/// Memory for the library to fill, which then goes to Python without a copy.
template <typename T>
class Output {
 public:
  /// With a `gpu` index it lies on that device.
  Output(std::size_t rows, std::size_t columns, std::optional<int> gpu)
      : gpu_(gpu),
        memory_(gpu ? allocate_on_gpu(rows * columns * sizeof(T), *gpu)
                    : std::shared_ptr<void>(std::make_unique_for_overwrite<T[]>(rows * columns))),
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
