#pragma once

#include <algorithm>
#include <limits>
#include <memory>
#include <new>
#include <string>

#include "advgpu/context.hpp"
#include "advgpu/device_memory.hpp"
#include "advgpu/errors.hpp"
#include "binding.hpp"

namespace advgpu::python {

/// From either kind of memory. On a GPU it waits for the default stream.
inline void copy_to_host(void* to, std::span<const std::byte> from, Memory memory, int device) {
  if (memory == Memory::device) {
    copy_on_device(device, to, from.data(), from.size());
  } else {
    std::ranges::copy(from, static_cast<std::byte*>(to));
  }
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
    if (gpu) return allocate_on_device(*gpu, rows * columns * sizeof(T));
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
