// Allocation, the pool, and copies.
#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/device.hpp"
#include "tests/simt/api/calls.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/machine.hpp"

using namespace advgpu::simulated;

// The devices share one memory, and so one pool.
struct CUmemPoolHandle_st {  // NOLINT(readability-identifier-naming): the name is NVIDIA's.
  std::uint64_t used = 0;
  std::uint64_t kept = 0;

  /// What was released to the pool and is not yet the device's again.
  std::uint64_t idle() {
    if (!has_fault("greedy-pool")) kept = 0;
    return kept;
  }
};

namespace {

CUmemPoolHandle_st device_pool;

void* allocate_or_refuse(std::size_t bytes) {
  bound_device();
  void* const pointer = allocate_device(bytes);
  require(pointer != nullptr, "out of memory", cudaErrorMemoryAllocation);
  return pointer;
}

/// Host memory is not checked. A range that begins in device memory must end in the same block.
void require_whole(const void* first, std::size_t pitch, const advgpu::kernels::CopyJob& job) {
  require(first != nullptr && pitch >= job.row_bytes, "a null address or a short pitch");
  if (!is_device_memory(first, 1)) return;
  require_device_memory(first, (job.rows - 1) * pitch + job.row_bytes);
}

void queue_copy(const advgpu::kernels::CopyJob& job, cudaStream_t stream) {
  if (job.rows * job.row_bytes == 0) return;
  require_whole(job.to, job.to_pitch, job);
  require_whole(job.from, job.from_pitch, job);
  enqueue_unrecorded(stream, [job] {
    advgpu::kernels::copy_on_host(job);
    // Only the large copies to the host are spoiled, so that no count or index is.
    const bool spoiled =
        has_fault("wrong-copy") && job.rows * job.row_bytes > 256 && !is_device_memory(job.to, 1);
    if (spoiled) std::memset(job.to, 0, job.row_bytes);
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return answer([&] { *pointer = allocate_or_refuse(bytes); });
}

cudaError_t cudaFree(void* pointer) {
  return answer_surely([&] {
    synchronize_device(bound_device());
    release_device(pointer);
  });
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return answer([&] {
    enqueue_unrecorded(stream, [] {});
    *pointer = allocate_or_refuse(bytes);
    device_pool.used += bytes;
    device_pool.kept -= std::min(device_pool.idle(), bytes);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  const auto release = [pointer] {
    const std::size_t bytes = release_device(pointer);
    device_pool.used -= bytes;
    device_pool.kept = device_pool.idle() + (has_fault("greedy-pool") ? bytes : 0);
  };
  return answer_surely([&] { enqueue_unrecorded(stream, release, true); });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return answer([&] {
    bound_device();
    *free = free_device_bytes() - device_pool.idle();
    *total = kDeviceBytes;
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int /*device*/) {
  return answer([&] { *pool = &device_pool; });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr name, void* value) {
  return answer([&] {
    *static_cast<std::uint64_t*>(value) =
        pool->used + (name == cudaMemPoolAttrReservedMemCurrent ? pool->idle() : 0);
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return answer([&] {
    bound_device();
    attributes->type =
        is_device_memory(address, 1) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return answer([&] { queue_copy({to, from, bytes}, stream); });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return answer([&] {
    require(std::max(to_pitch, from_pitch) <= 0x7FFFFFFF, "a pitch above the device's limit");
    queue_copy({to, from, width, height, to_pitch, from_pitch}, stream);
  });
}

cudaError_t cudaMemsetAsync(void* pointer, int byte, std::size_t bytes, cudaStream_t stream) {
  return answer([&] {
    require_device_memory(pointer, bytes);
    enqueue(stream, [=] { std::memset(pointer, byte, bytes); });
  });
}
