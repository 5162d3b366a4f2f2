// The CPU's ceilings, on all threads. Its matrix rate is that of fp32 fused multiply-adds.
#include <cstring>
#include <numeric>
#include <vector>

#include "bench/kernels/ceilings.hpp"
#include "host/src/graph/parallel_tasks.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/kernels/cpu_ceilings.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace advgpu::bench::HWY_NAMESPACE {

/// Twelve independent sums keep two pipelines full. Returns its operations.
double multiply_in_registers(float* result) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr int kTurns = 1 << 21;
  constexpr int kSums = 12;
  const hn::CappedTag<float, 16> tag;
  const auto factor = hn::Set(tag, 0.5F);
  const auto term = hn::Iota(tag, 1);
  decltype(hn::Zero(tag)) sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = hn::Iota(tag, i);
  for (int turn = 0; turn < kTurns; ++turn) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, term);
  }
  for (const auto& sum : sums) *result += hn::GetLane(hn::SumOfLanes(tag, sum));
  return 2.0 * kTurns * kSums * static_cast<double>(hn::Lanes(tag));
}

}  // namespace advgpu::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::bench {

HWY_EXPORT(multiply_in_registers);

namespace {

void copy_on_cpu(Run& run, void* to, const void* from, std::size_t bytes) {
  const int parts = static_cast<int>(run.context().threads());
  parallel_tasks(parts, parts, [&](std::size_t part) {
    const std::size_t first = bytes * part / parts;
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                bytes * (part + 1) / parts - first);
  });
}

// A thread takes many chains in turn, so that their reads overlap.
void chase_on_cpu(Run& run, const Chase& chase) {
  constexpr std::uint32_t kAtOnce = 64;
  const int threads = static_cast<int>(run.context().threads());
  parallel_tasks(kernels::ceil_div<std::size_t>(chase.chains, kAtOnce), threads,
                 [&](std::size_t group) {
                   const auto first = static_cast<std::uint32_t>(group * kAtOnce);
                   std::uint32_t places[kAtOnce];
                   std::iota(places, places + kAtOnce, first);
                   for (std::uint32_t step = 0; step < Chase::kSteps; ++step) {
                     for (std::uint32_t i = 0; i < kAtOnce; ++i) {
                       places[i] = chase.next(first + i, places[i]);
                       kernels::prefetch(chase.table + places[i]);
                     }
                   }
                   std::memcpy(chase.ends + first, places, sizeof(places));
                 });
}

double multiply_on_cpu(Run& run, float* result) {
  const int threads = static_cast<int>(run.context().threads());
  std::vector<double> flops(threads);
  std::vector<float> sums(threads);
  parallel_tasks(threads, threads, [&](std::size_t task) {
    flops[task] = HWY_DYNAMIC_DISPATCH(multiply_in_registers)(&sums[task]);
  });
  *result = std::reduce(sums.begin(), sums.end());
  return std::reduce(flops.begin(), flops.end());
}

const Benchmarks kCpuCeilings(
    [](const Suite& suite) {
      if (suite.device == Device::cpu)
        add_ceilings(suite, {copy_on_cpu, chase_on_cpu, multiply_on_cpu});
    },
    Benchmarks::Place::first);

}  // namespace
}  // namespace advgpu::bench
#endif
