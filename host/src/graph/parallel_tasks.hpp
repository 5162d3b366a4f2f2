#pragma once

#include <cstddef>

#include "kernels/cpu/team.hpp"

namespace advgpu {

/// Calls `work(begin, end)` on each range of `grain` items below `count`. It rethrows the exception
/// of the first range that failed, so that the fault reported does not depend on the threads.
template <typename Work>
void parallel_ranges(std::size_t count, std::size_t grain, int threads, const Work& work) {
  kernels::cpu::share_ranges(
      count, grain, threads,
      [&](std::size_t begin, std::size_t end, std::size_t /*member*/) { work(begin, end); });
}

/// Calls `task(i)` for each i below `count`, in the same way.
template <typename Task>
void parallel_tasks(std::size_t count, int threads, const Task& task, std::size_t grain = 1) {
  parallel_ranges(count, grain, threads, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) task(index);
  });
}

}  // namespace advgpu
