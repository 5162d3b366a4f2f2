#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/src/graph/parallel_tasks.hpp"

namespace advgpu {

/// Asks Linux to back a large, still untouched block with huge pages. With small pages, page faults
/// and page-table walks take a third of the time to read a graph.
inline void prefer_huge_pages(void* block, std::size_t bytes) {
  constexpr std::size_t kPage = 1 << 12;
  constexpr std::size_t kWorthwhile = 1 << 22;
  if (bytes < kWorthwhile) return;
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(block) % kPage;
  madvise(static_cast<char*>(block) - lead, bytes + lead, MADV_HUGEPAGE);
}

/// This form takes a vector or a string.
template <typename Values>
void reserve_huge(Values& values, std::size_t count) {
  if (count <= values.capacity()) return;
  Values larger;
  larger.reserve(count);
  prefer_huge_pages(larger.data(), count * sizeof(*larger.data()));
  larger.insert(larger.end(), values.begin(), values.end());
  values.swap(larger);
}

/// Resizes, but shares among the threads the clearing of new pages, which is most of the time.
template <typename T>
void resize_huge(std::vector<T>& values, std::size_t count, [[maybe_unused]] int threads) {
  reserve_huge(values, count);
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t kStep = 1 << 23;
  char* const block = reinterpret_cast<char*>(values.data());
  const std::size_t bytes = threads > 1 ? count * sizeof(T) : 0;
  const std::size_t lead = kStep - reinterpret_cast<std::uintptr_t>(block) % kStep;
  const std::size_t steps = bytes > lead ? (bytes - lead) / kStep : 0;
  parallel_tasks(steps, threads, [&](std::size_t step) {
    madvise(block + lead + step * kStep, kStep, MADV_POPULATE_WRITE);
  });
#endif
  values.resize(count);
}

}  // namespace advgpu
