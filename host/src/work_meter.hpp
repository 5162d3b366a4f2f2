// Reports the progress of parallel work to the caller's callback, and stops the work if it asks.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>

#include "advgpu/errors.hpp"
#include "advgpu/progress.hpp"

namespace advgpu {

inline void report_progress(const ProgressCallback& progress, std::uint64_t done,
                            std::uint64_t total) {
  if (!progress || progress(static_cast<double>(done) / static_cast<double>(total))) return;
  throw Cancelled("the progress callback asked to stop");
}

/// Counts units of work, which any thread may add.
class WorkMeter {
 public:
  explicit WorkMeter(std::uint64_t total) : total_(std::max<std::uint64_t>(total, 1)) {}

  /// Throws Cancelled once the work must stop.
  void add(std::uint64_t units) {
    if (units > 0) done_ += units;
    if (stopping_) throw Cancelled("the work was stopped");
  }

  /// Runs `work()` on another thread, and returns its result. The caller's thread only reports the
  /// progress, because it could not do so if it had to wait for other threads' tasks.
  template <typename Work>
  auto watch(const ProgressCallback& progress, const Work& work) {
    if (!progress) return work();
    constexpr std::chrono::milliseconds kInterval(50);
    report_progress(progress, 0, total_);
    // If no thread can be started, the default policy leaves the work to get().
    auto running = std::async(work);
    try {
      while (running.wait_for(kInterval) == std::future_status::timeout) {
        report_progress(progress, done_, total_);
      }
    } catch (...) {
      stopping_ = true;
      running.wait();
      throw;
    }
    auto result = running.get();
    report_progress(progress, done_, total_);
    return result;
  }

 private:
  std::uint64_t total_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<bool> stopping_ = false;
};

/// Adds one task's share of the work to a WorkMeter, from the task's own estimates of its progress.
class TaskMeter {
 public:
  TaskMeter(WorkMeter& whole, std::uint64_t units) : whole_(whole), units_(units) { check(); }

  /// An estimate that falls, or is not a number, adds nothing. Like check(), it may throw.
  void reach(double fraction) {
    const double share = fraction > 0 ? std::min(fraction, 1.0) : 0;
    const auto reached = static_cast<std::uint64_t>(share * static_cast<double>(units_));
    const std::uint64_t gain = std::max(reached, counted_) - counted_;
    counted_ += gain;
    whole_.add(gain);
  }

  /// Throws Cancelled once the work must stop.
  void check() const { whole_.add(0); }

 private:
  WorkMeter& whole_;
  std::uint64_t units_;
  std::uint64_t counted_ = 0;
};

}  // namespace advgpu
