// Barriers for short steps. A usual barrier waits for every thread, so on a busy machine each one
// costs a time slice. A phase waits only for its work, which any running thread can take.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "kernels/cpu/team.hpp"
#include "kernels/cpu/watched_word.hpp"

namespace advgpu::kernels::cpu {

class Phase {
 public:
  /// Each member of a team calls this. Between them they call work(begin, end) over [0, count),
  /// in shrinking chunks of at least `grain`, and each returns once all of it is done.
  template <typename Work>
  void share(std::size_t count, std::size_t grain, TeamMember member, Work work) {
    if (count == 0) return;
    // A thread starts on the same part in every phase, so rows tend to stay in its cache.
    const std::size_t parts = std::min(member.count, kMaxParts);
    const std::size_t home = member.index * parts / member.count;
    const std::size_t divisor = 2 * ((member.count + parts - 1) / parts);
    for (std::size_t i = 0; i < parts; ++i) {
      const std::size_t part = (home + i) % parts;
      const std::size_t first = count * part / parts;
      const std::size_t size = count * (part + 1) / parts - first;
      std::atomic<std::size_t>& claimed = claimed_[part].value;
      for (std::size_t begin = claimed.load(std::memory_order_relaxed); begin < size;) {
        const std::size_t end = std::min(size, begin + std::max(grain, (size - begin) / divisor));
        if (!claimed.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        work(first + begin, first + end);
        const std::size_t done = done_ += end - begin;
        if (done == count) finished_.store(1);
        begin = claimed.load(std::memory_order_relaxed);
      }
    }
    finished_.wait_while(0, member.index == 0 ? Waiting::keep_core : Waiting::offer_core);
  }

 private:
  static constexpr std::size_t kMaxParts = 8;

  struct alignas(64) Counter {
    std::atomic<std::size_t> value = 0;
  };

  std::array<Counter, kMaxParts> claimed_;
  alignas(64) std::atomic<std::size_t> done_ = 0;
  WatchedWord finished_;
};

}  // namespace advgpu::kernels::cpu
