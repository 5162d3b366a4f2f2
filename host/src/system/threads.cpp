#include "host/src/system/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstdlib>

#include "host/src/system/control_groups.hpp"

namespace advgpu {
namespace {

using AffinityMask =
    std::array<cpu_set_t, 8>;  // Linux has at most 8,192 processors; a set holds 1,024.

AffinityMask affinity_mask() {
  AffinityMask mask{};
  sched_getaffinity(0, sizeof(mask), mask.data());
  return mask;
}

int processors_in_affinity_mask() {
  const AffinityMask mask = affinity_mask();
  return std::max(1, CPU_COUNT_S(sizeof(mask), mask.data()));
}

/// Job schedulers and process pools set OMP_NUM_THREADS to limit all numerical libraries at once.
std::uint64_t default_thread_limit() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment.
  const char* const text = std::getenv("OMP_NUM_THREADS");
  const long asked = text == nullptr ? 0 : std::strtol(text, nullptr, 10);
  return std::min<std::uint64_t>(asked > 0 ? asked : INT_MAX, processor_quota().value_or(INT_MAX));
}

}  // namespace

std::vector<int> allowed_processors() {
  const AffinityMask mask = affinity_mask();
  std::vector<int> allowed;
  for (int processor = 0; processor < static_cast<int>(CHAR_BIT * sizeof(mask)); ++processor) {
    if (CPU_ISSET_S(processor, sizeof(mask), mask.data())) allowed.push_back(processor);
  }
  return allowed;
}

int resolve_threads(unsigned requested) {
  // No result depends on the count, and a far larger one would use up the machine's processes.
  constexpr unsigned kMostThreads = 4096;
  if (requested != 0) return static_cast<int>(std::min(requested, kMostThreads));
  static const std::uint64_t limit =
      default_thread_limit();  // Reading its files takes longer than a small job.
  return std::min(static_cast<int>(limit), processors_in_affinity_mask());
}

}  // namespace advgpu
