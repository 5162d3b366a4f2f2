#include "kernels/cpu/watched_word.hpp"

#include <hwy/cache_control.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <climits>

namespace advgpu::kernels::cpu {

void WatchedWord::store(std::uint32_t value) {
  value_ = value;
  if (sleepers_ != 0) syscall(SYS_futex, &value_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

std::uint32_t WatchedWord::wait_while(std::uint32_t unwanted, Waiting waiting) {
  using Clock = std::chrono::steady_clock;
  constexpr int kTurnsPerClockReading = 32;
  constexpr std::chrono::microseconds kSleepAfter(200);
  for (Clock::time_point start = Clock::now();;) {
    for (int turn = 0; turn < kTurnsPerClockReading; ++turn) {
      if (const std::uint32_t seen = value_; seen != unwanted) return seen;
      hwy::Pause();
    }
    if (Clock::now() - start > kSleepAfter) {
      ++sleepers_;
      syscall(SYS_futex, &value_, FUTEX_WAIT_PRIVATE, unwanted, nullptr);
      --sleepers_;
      start = Clock::now();
    } else if (waiting == Waiting::offer_core) {
      sched_yield();
    }
  }
}

}  // namespace advgpu::kernels::cpu
