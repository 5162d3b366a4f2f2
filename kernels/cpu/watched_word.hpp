#pragma once

#include <atomic>
#include <cstdint>

namespace advgpu::kernels::cpu {

/// Whether a waiting thread offers its core to others before it sleeps. On a busy machine that
/// costs it a whole time slice, so it suits only a thread that nobody is waiting for.
enum class Waiting { keep_core, offer_core };

/// A value that threads can wait on. They spin for about as long as a few wake-ups take, and then
/// sleep. std::atomic::wait sleeps too soon for steps this short.
class WatchedWord {
 public:
  void store(std::uint32_t value);

  /// It wakes nobody.
  bool replace(std::uint32_t expected, std::uint32_t value) {
    return value_.compare_exchange_strong(expected, value);
  }

  /// Returns the first other value that it sees.
  std::uint32_t wait_while(std::uint32_t unwanted, Waiting waiting);

 private:
  std::atomic<std::uint32_t> value_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

}  // namespace advgpu::kernels::cpu
