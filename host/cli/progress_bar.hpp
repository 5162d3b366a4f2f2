#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string_view>

#include "advgpu/progress.hpp"

namespace advgpu::cli {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// On stderr: a bar on a terminal, and otherwise a line every few seconds.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void clear() const {
    if (on_terminal_ && shown_at_ > 0) std::fputs("\r\033[K", stderr);
  }

  void show(double fraction, std::string_view note) {
    const double now = watch_.seconds();
    const double seconds_between_lines = shown_at_ > 0 ? 10 : 2;
    if (fraction <= 0 || now < shown_at_ + (on_terminal_ ? 0.1 : seconds_between_lines)) return;
    shown_at_ = now;
    const std::string text =
        fmt::format("{:3.0f}%  {:.0f} s left  {}", 100 * fraction, now / fraction - now, note);
    if (on_terminal_) {
      const std::string done(static_cast<std::size_t>(fraction * kWidth), '#');
      fmt::print(stderr, "\r[{:<{}}] {}\033[K", done, kWidth, text);
    } else {
      fmt::print(stderr, "{}\n", text);
    }
  }

  /// For one call into the library. The time before that call's first report is not counted.
  ProgressCallback callback() {
    return [this](double fraction) {
      if (fraction == 0 && shown_at_ == 0) watch_ = {};
      show(fraction, "");
      return true;
    };
  }

 private:
  static constexpr int kWidth = 24;

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Stopwatch watch_;
  double shown_at_ = 0;
};

}  // namespace advgpu::cli
