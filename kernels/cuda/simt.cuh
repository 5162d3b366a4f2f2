// The only way from a kernel to the hardware. The tests put a header of the same name first on the
// include path, which runs the same kernels on the host. Every warp operation is for all 32 lanes.
#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cuda/packed.hpp"
#include "kernels/cuda/runtime.hpp"

#define ADVGPU_KERNEL(threads, min_blocks) __global__ __launch_bounds__(threads, min_blocks)
#define ADVGPU_ARGUMENT const __grid_constant__
#define ADVGPU_DEVICE __device__ __forceinline__
#define ADVGPU_NO_UNROLL _Pragma("unroll 1")

namespace advgpu::kernels::cuda::simt {

inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

ADVGPU_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
ADVGPU_DEVICE std::uint32_t block_threads() { return blockDim.x; }
ADVGPU_DEVICE std::uint32_t block_index() { return blockIdx.x; }
ADVGPU_DEVICE std::uint32_t block_count() { return gridDim.x; }

ADVGPU_DEVICE void sync_block() { __syncthreads(); }
ADVGPU_DEVICE void sync_warp() { __syncwarp(); }

template <typename T>
ADVGPU_DEVICE T shuffle(T value, int lane) {
  return __shfl_sync(kAllLanes, value, lane);
}

template <typename T>
ADVGPU_DEVICE T shuffle_xor(T value, int mask) {
  return __shfl_xor_sync(kAllLanes, value, mask);
}

ADVGPU_DEVICE std::uint32_t ballot(bool vote) { return __ballot_sync(kAllLanes, vote); }

/// Returns the counter's earlier value.
ADVGPU_DEVICE std::uint32_t increment(std::uint32_t* counter, std::uint32_t amount = 1) {
  return atomicAdd(counter, amount);
}

/// The block's shared memory, of the launch's shared_bytes.
template <typename T>
ADVGPU_DEVICE T& shared() {
  extern __shared__ __align__(16) unsigned char block_memory[];
  return *reinterpret_cast<T*>(block_memory);
}

// The compiler moves these types in one instruction, where it may split a struct into its members.
template <std::size_t kBytes>
using Words =
    std::conditional_t<kBytes == 16, uint4, std::conditional_t<kBytes == 8, uint2, unsigned>>;

/// One access of 4, 8 or 16 bytes, aligned to its size.
template <typename T>
ADVGPU_DEVICE T load(const void* address) {
  const auto words = *static_cast<const Words<sizeof(T)>*>(address);
  static_assert(sizeof(words) == sizeof(T));
  T value;
  memcpy(&value, &words, sizeof(T));
  return value;
}

template <typename T>
ADVGPU_DEVICE void store(void* address, T value) {
  Words<sizeof(T)> words;
  static_assert(sizeof(words) == sizeof(T));
  memcpy(&words, &value, sizeof(T));
  *static_cast<Words<sizeof(T)>*>(address) = words;
}

/// Adds as add_in_l2() does: rounded by itself, with subnormal numbers flushed to zero.
ADVGPU_DEVICE float flushed_sum(float a, float b) {
  float sum;
  asm("add.rn.ftz.f32 %0, %1, %2;" : "=f"(sum) : "f"(a), "f"(b));
  return sum;
}

/// Has the L2 add to four floats of device memory, aligned to 16 bytes, and does not wait.
ADVGPU_DEVICE void add_in_l2(float* address, const Float4& values) {
  const std::size_t global = __cvta_generic_to_global(address);
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(global), "f"(values[0]),
               "f"(values[1]), "f"(values[2]), "f"(values[3])
               : "memory");
#else
  ADVGPU_UNROLL
  for (int i = 0; i < 4; ++i) {
    asm volatile("red.global.add.f32 [%0], %1;" ::"l"(global + i * sizeof(float)), "f"(values[i])
                 : "memory");
  }
#endif
}

/// Asks the L2 for the line of device memory that holds `address`, and does not wait.
ADVGPU_DEVICE void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

/// Rounds to nearest even.
ADVGPU_DEVICE Bf16x2 pack(float first, float second) {
  const __nv_bfloat162 pair = __floats2bfloat162_rn(first, second);
  Bf16x2 bits;
  memcpy(&bits, &pair, sizeof(bits));
  return bits;
}

ADVGPU_DEVICE float first_of(Bf16x2 pair) { return __uint_as_float(pair << 16); }
ADVGPU_DEVICE float second_of(Bf16x2 pair) { return __uint_as_float(pair & 0xFFFF0000); }

/// ldmatrix.x4: lane l names 16 bytes of shared memory, which are row l % 8 of quarter l / 8.
ADVGPU_DEVICE Fragment load_quarters(const Bf16* row) {
  Fragment f;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f.quarters[0]), "=r"(f.quarters[1]), "=r"(f.quarters[2]), "=r"(f.quarters[3])
               : "r"(static_cast<std::uint32_t>(__cvta_generic_to_shared(row)))
               : "memory");
  return f;
}

/// The same, with each quarter transposed in its place.
ADVGPU_DEVICE Fragment load_quarters_transposed(const Bf16* row) {
  Fragment f;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(f.quarters[0]), "=r"(f.quarters[1]), "=r"(f.quarters[2]), "=r"(f.quarters[3])
               : "r"(static_cast<std::uint32_t>(__cvta_generic_to_shared(row)))
               : "memory");
  return f;
}

/// mma.m16n8k16: sums += a * b. Lane l holds column l / 4 of b: rows 2 * (l % 4) and the next in
/// `b_top`, and 8 rows down in `b_bottom`.
ADVGPU_DEVICE void multiply_add(Accumulator& sums, const Fragment& a, Bf16x2 b_top,
                                Bf16x2 b_bottom) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums.values[0]), "+f"(sums.values[1]), "+f"(sums.values[2]), "+f"(sums.values[3])
      : "r"(a.quarters[0]), "r"(a.quarters[1]), "r"(a.quarters[2]), "r"(a.quarters[3]), "r"(b_top),
        "r"(b_bottom));
}

template <typename Job>
void launch(void (*kernel)(Job), LaunchShape shape, Stream stream, Job job) {
  runtime::launch(reinterpret_cast<const void*>(kernel), shape, &job, stream);
}

}  // namespace advgpu::kernels::cuda::simt
