// Launches of the library's kernels, of Thrust's algorithms, and of CUB's sort.
#include <algorithm>
#include <cstring>
#include <cub/device/device_radix_sort.cuh>
#include <filesystem>
#include <map>
#include <numeric>
#include <vector>

#include "kernels/cuda/check.cuh"
#include "tests/simt/api/algorithms.hpp"
#include "tests/simt/api/calls.hpp"
#include "tests/simt/executor.hpp"
#include "tests/simt/machine.hpp"
#include "tests/simt/traffic.hpp"

using namespace advgpu::simulated;

namespace {

constexpr std::size_t kMaxSharedBytes = 99 * 1024;  // The least of the cards from sm_80 on.

struct KnownKernel {
  BindArgument bind = nullptr;
  std::source_location site;
  /// A kernel may have more only on a device where it has asked.
  std::size_t shared_limits[kDevices] = {48 * 1024, 48 * 1024};
};

std::map<const void*, KnownKernel>& known_kernels() {
  static std::map<const void*, KnownKernel> kernels;
  return kernels;
}

void require_compiled() {
  require(!has_fault("old-ptx"), "the PTX was compiled with an unsupported toolchain",
          cudaErrorUnsupportedPtxVersion);
}

}  // namespace

void advgpu::simulated::register_kernel(const void* kernel, BindArgument bind,
                                        std::source_location site) {
  answer_surely([&] {
    known_kernels()[kernel].bind = bind;
    known_kernels()[kernel].site = site;
  });
}

void advgpu::simulated::launch_algorithm(kernels::cuda::Stream stream, const char* doing,
                                         std::function<void()> algorithm) {
  const cudaError_t status = answer([&] {
    require_compiled();
    enqueue_unrecorded(native(stream), std::move(algorithm));
  });
  kernels::cuda::check(status, doing);
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*name*/, int value) {
  return answer([&] {
    require(value >= 0 && static_cast<std::size_t>(value) <= kMaxSharedBytes,
            "launch limits: too much shared memory");
    known_kernels().at(kernel).shared_limits[bound_device()] = value;
  });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  return answer([&] {
    require_compiled();
    const KnownKernel& known = known_kernels().at(kernel);
    require(grid.x >= 1 && grid.x <= 0x7FFFFFFF && block.x >= 1 && block.x <= kMaxBlockThreads &&
                block.x % kWarpSize == 0 && shared_bytes <= known.shared_limits[bound_device()],
            "launch limits: the blocks, the threads or the shared memory");
    const advgpu::kernels::cuda::LaunchShape shape{grid.x, block.x,
                                                   static_cast<std::uint32_t>(shared_bytes)};
    enqueue(stream, [shape, site = known.site, thread = known.bind(kernel, arguments[0])] {
      const std::string file = std::filesystem::path(site.file_name()).stem();
      if (has_fault("skip:" + file)) return;
      card_is_lost() = has_fault("crash:" + file);
      require(!card_is_lost(), "an illegal memory access was met", cudaErrorIllegalAddress);
      note_launch(site, shape);
      run_grid(shape, thread);
    });
  });
}

cudaError_t cub::DeviceRadixSort::SortPairs(void* scratch, std::size_t& scratch_bytes,
                                            const std::uint32_t* keys, std::uint32_t* sorted_keys,
                                            const std::uint32_t* values,
                                            std::uint32_t* sorted_values, std::uint64_t count,
                                            int first_bit, int end_bit, cudaStream_t stream) {
  return answer([&] {
    require_compiled();
    bound_device();
    // CUB keeps a second copy of the keys and the values, and some counters.
    const std::size_t needed = 2 * count * sizeof(std::uint32_t) + 256;
    if (scratch == nullptr) {
      scratch_bytes = needed;
      return;
    }
    require(scratch_bytes >= needed && first_bit == 0 && end_bit <= 32, "a sort's scratch or bits");
    require(keys != sorted_keys && values != sorted_values, "a sort in place");
    require_device_memory(scratch, needed);
    for (const void* words :
         std::initializer_list<const void*>{keys, values, sorted_keys, sorted_values}) {
      require_device_memory(words, count * sizeof(std::uint32_t));
    }
    enqueue(stream, [=] {
      const std::uint64_t mask = (std::uint64_t{1} << end_bit) - 1;
      std::vector<std::uint64_t> order(count);
      std::iota(order.begin(), order.end(), 0);
      if (has_fault("wrong-sort")) std::ranges::reverse(order);  // It is no longer stable.
      std::ranges::stable_sort(order, {}, [&](std::uint64_t i) { return keys[i] & mask; });
      for (std::uint64_t i = 0; i < count; ++i) {
        sorted_keys[i] = keys[order[i]];
        std::memcpy(sorted_values + i, values + order[i], sizeof(std::uint32_t));
      }
      std::memset(scratch, 0xFF, needed);
    });
  });
}
