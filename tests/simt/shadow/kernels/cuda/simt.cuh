// kernels/cuda/simt.cuh, on the executor. That header says what each function means.
// CUDA's own keywords stay undefined, so a kernel that uses a bare __shared__ does not compile.
#pragma once

#include <cmath>
#include <cstring>
#include <source_location>
#include <utility>

#include "kernels/cuda/packed.hpp"
#include "kernels/cuda/runtime.hpp"
#include "tests/simt/executor.hpp"
#include "tests/simt/machine.hpp"
#include "tests/simt/traffic.hpp"

#define ADVGPU_KERNEL(threads, min_blocks)
#define ADVGPU_ARGUMENT const
#define ADVGPU_DEVICE inline
#define ADVGPU_NO_UNROLL

namespace advgpu::kernels::cuda::simt {

using Site = std::source_location;
using simulated::Lanes;

/// Each lane gives an input, and receives its element of `kCompute(all inputs)`.
template <auto kCompute, typename In>
auto exchange(const In& input, Site site) {
  struct Operands {
    In in;
    typename decltype(kCompute(Lanes<In>{}))::value_type out;
  } operands{input, {}};
  const auto resolve = [](const Lanes<void*>& lanes) {
    Lanes<In> inputs;
    for (int lane = 0; lane < kWarpSize; ++lane)
      inputs[lane] = static_cast<Operands*>(lanes[lane])->in;
    const auto outputs = kCompute(inputs);
    for (int lane = 0; lane < kWarpSize; ++lane)
      static_cast<Operands*>(lanes[lane])->out = outputs[lane];
  };
  simulated::warp_operation(&operands, resolve, site);
  return operands.out;
}

inline int thread_index() { return simulated::position().thread; }
inline std::uint32_t block_threads() { return simulated::position().threads; }
inline std::uint32_t block_index() { return simulated::position().block; }
inline std::uint32_t block_count() { return simulated::position().blocks; }

inline void sync_block(Site site = Site::current()) { simulated::block_barrier(site); }

inline void sync_warp(Site site = Site::current()) {
  simulated::warp_operation(nullptr, [](const Lanes<void*>& /*lanes*/) {}, site);
}

template <typename T>
Lanes<T> shuffle_lanes(const Lanes<std::pair<T, int>>& lanes) {
  Lanes<T> result;
  for (int lane = 0; lane < kWarpSize; ++lane) result[lane] = lanes[lanes[lane].second & 31].first;
  return result;
}

template <typename T>
T shuffle(T value, int lane, Site site = Site::current()) {
  return exchange<shuffle_lanes<T>>(std::pair{value, lane}, site);
}

template <typename T>
T shuffle_xor(T value, int mask, Site site = Site::current()) {
  return shuffle(value, thread_index() ^ mask, site);
}

inline Lanes<std::uint32_t> ballot_lanes(const Lanes<bool>& votes) {
  std::uint32_t bits = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) bits |= (votes[lane] ? 1U : 0U) << lane;
  Lanes<std::uint32_t> result;
  result.fill(bits);
  return result;
}

inline std::uint32_t ballot(bool vote, Site site = Site::current()) {
  return exchange<ballot_lanes>(vote, site);
}

inline std::uint32_t increment(std::uint32_t* counter, std::uint32_t amount = 1) {
  simulated::check_access(counter, sizeof(*counter), simulated::Space::shared_or_device);
  simulated::note_atomic();
  return std::exchange(*counter, *counter + amount);
}

template <typename T>
T& shared() {
  return *static_cast<T*>(simulated::shared_memory(sizeof(T)));
}

template <typename T>
T load(const void* address, Site site = Site::current()) {
  simulated::note_access({address, sizeof(T), false, site});
  simulated::check_access(address, sizeof(T), simulated::Space::shared_or_device);
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
void store(void* address, T value, Site site = Site::current()) {
  simulated::note_access({address, sizeof(T), true, site});
  simulated::check_access(address, sizeof(T), simulated::Space::shared_or_device);
  std::memcpy(address, &value, sizeof(T));
}

inline float flushed_sum(float a, float b) {
  const auto flushed = [](float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
  };
  return flushed(flushed(a) + flushed(b));
}

inline void add_in_l2(float* address, const Float4& values, Site site = Site::current()) {
  simulated::note_access({address, sizeof(Float4), true, site});
  simulated::check_access(address, sizeof(Float4), simulated::Space::shared_or_device);
  for (int i = 0; i < 4; ++i) address[i] = flushed_sum(address[i], values[i]);
}

inline void prefetch(const void* address) {
  simulated::check_access(address, 1, simulated::Space::shared_or_device);
}

inline Bf16x2 pack(float first, float second) {
  return simulated::to_bf16(first) | Bf16x2{simulated::to_bf16(second)} << 16;
}

inline float first_of(Bf16x2 pair) { return simulated::half_of(pair, 0); }
inline float second_of(Bf16x2 pair) { return simulated::half_of(pair, 1); }

template <bool kTransposed>
Lanes<Fragment> load_lanes(const Lanes<const Bf16*>& rows) {
  return simulated::load_matrices(rows, kTransposed);
}

inline Fragment load_quarters(const Bf16* row, Site site = Site::current()) {
  simulated::note_access({row, sizeof(Bf16x8), false, site});
  simulated::check_access(row, sizeof(Bf16x8), simulated::Space::shared);
  return exchange<load_lanes<false>>(row, site);
}

inline Fragment load_quarters_transposed(const Bf16* row, Site site = Site::current()) {
  simulated::note_access({row, sizeof(Bf16x8), false, site});
  simulated::check_access(row, sizeof(Bf16x8), simulated::Space::shared);
  return exchange<load_lanes<true>>(row, site);
}

inline Lanes<Accumulator> multiply_lanes(const Lanes<simulated::MmaOperands>& lanes) {
  Lanes<Accumulator> sums = simulated::multiply_add(lanes);
  if (simulated::has_fault("wrong-mma")) std::swap(sums[0], sums[1]);
  return sums;
}

inline void multiply_add(Accumulator& sums, const Fragment& a, Bf16x2 b_top, Bf16x2 b_bottom,
                         Site site = Site::current()) {
  sums = exchange<multiply_lanes>(simulated::MmaOperands{a, {b_top, b_bottom}, sums}, site);
}

template <typename Job>
void launch(void (*kernel)(Job), LaunchShape shape, Stream stream, Job job,
            Site site = Site::current()) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a kernel may take a pointer.
  static_assert(sizeof(Job) <= 4096 && std::is_trivially_copyable_v<Job>);
  const auto bind = [](const void* address, const void* argument) -> std::function<void()> {
    return [function = reinterpret_cast<void (*)(Job)>(const_cast<void*>(address)),
            copy = *static_cast<const Job*>(argument)] { function(copy); };
  };
  simulated::register_kernel(reinterpret_cast<const void*>(kernel), bind, site);
  runtime::launch(reinterpret_cast<const void*>(kernel), shape, static_cast<void*>(&job), stream);
}

}  // namespace advgpu::kernels::cuda::simt
