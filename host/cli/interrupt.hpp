#pragma once

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace advgpu::cli {

/// For its scope, turns the first Ctrl-C or SIGTERM into a request to stop. A second Ctrl-C ends
/// the process as usual.
class InterruptGuard {
 public:
  explicit InterruptGuard(bool active) {
    for (int i = 0; i < 2; ++i) {
      sigaction(kSignals[i], nullptr, &earlier_[i]);
      if (!active || earlier_[i].sa_handler == SIG_IGN) continue;
      struct sigaction action = {};
      action.sa_handler = [](int signal) { received() = signal; };
      action.sa_flags = static_cast<int>(SA_RESTART | (kSignals[i] == SIGINT ? SA_RESETHAND : 0));
      sigaction(kSignals[i], &action, nullptr);
    }
  }
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard() {
    for (int i = 0; i < 2; ++i) sigaction(kSignals[i], &earlier_[i], nullptr);
  }

  bool requested() const { return received() != 0; }

  /// By the signal itself, so that a shell's loop stops too.
  [[noreturn]] void end_process() const {
    // A worker of a sharded run also stops for a signal that only another one has received.
    const int signal = requested() ? received().load() : SIGTERM;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    std::_Exit(128 + signal);
  }

 private:
  static constexpr int kSignals[2] = {SIGINT, SIGTERM};

  static std::atomic<int>& received() {
    static constinit std::atomic<int> signal = 0;
    return signal;
  }

  struct sigaction earlier_[2] = {};
};

}  // namespace advgpu::cli
