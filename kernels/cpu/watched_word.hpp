#pragma once

#include <hwy/cache_control.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

namespace advgpu::kernels::cpu {

/// Whether a waiting thread offers its core to others before it sleeps. On a busy machine that
/// costs it a whole time slice, so it suits only a thread that nobody is waiting for.
enum class Waiting { keep_core, offer_core };

/// A value that threads can wait on. They spin for about as long as a few wake-ups take, and then
/// sleep. std::atomic::wait sleeps too soon for steps this short.
class WatchedWord {
 public:
  void store(std::uint32_t value) {
    value_ = value;
    if (sleepers_ != 0) futex(FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  /// It wakes nobody.
  bool replace(std::uint32_t expected, std::uint32_t value) {
    return value_.compare_exchange_strong(expected, value);
  }

  /// Returns the first other value that it sees.
  std::uint32_t wait_while(std::uint32_t unwanted, Waiting waiting) {
    using Clock = std::chrono::steady_clock;
    for (Clock::time_point start = Clock::now();;) {
      for (int turn = 0; turn < kTurnsPerClockReading; ++turn) {
        if (const std::uint32_t seen = value_; seen != unwanted) return seen;
        hwy::Pause();
      }
      const Clock::duration waited = Clock::now() - start;
      if (waited > kSleepAfter) {
        ++sleepers_;
        futex(FUTEX_WAIT_PRIVATE, unwanted);
        --sleepers_;
        start = Clock::now();
      } else if (waited > kOfferAfter && waiting == Waiting::offer_core) {
        sched_yield();
      }
    }
  }

 private:
  static constexpr int kTurnsPerClockReading = 32;
  static constexpr std::chrono::microseconds kOfferAfter{5};
  static constexpr std::chrono::microseconds kSleepAfter{200};

  void futex(int operation, std::uint32_t argument) {
    syscall(SYS_futex, &value_, operation, argument, nullptr);
  }

  std::atomic<std::uint32_t> value_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

}  // namespace advgpu::kernels::cpu
