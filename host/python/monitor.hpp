#pragma once

#include <chrono>
#include <exception>
#include <optional>

#include "advgpu/errors.hpp"
#include "binding.hpp"

namespace advgpu::python {

/// Runs long work without the GIL, and takes it back now and then for Ctrl-C and for progress.
class Monitor {
 public:
  /// `progress` is None, or takes the fraction done and the last loss.
  explicit Monitor(nb::object progress = nb::none()) : progress_(std::move(progress)) {}

  /// Returns false if the work must stop, which it does by throwing Cancelled.
  bool report(double fraction, std::optional<float> loss = {}) {
    // Taking the GIL can cost the 5 ms for which another thread holds it.
    constexpr std::chrono::milliseconds kInterval(200);
    if (fraction < 1 && Clock::now() < next_) return true;
    with_gil([&] {
      try {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        if (!progress_.is_none()) progress_(fraction, loss);
      } catch (const nb::python_error&) {
        raised_ = std::current_exception();
      }
    });
    next_ = Clock::now() + kInterval;
    return !raised_;
  }

  /// Calls `work(first, count)` on `total` items, `piece` at a time.
  template <typename Work>
  void in_pieces(std::size_t total, std::size_t piece, Work work) {
    for (std::size_t first = 0; first < total; first += piece) {
      if (!report(static_cast<double>(first) / static_cast<double>(total))) throw Cancelled("");
      work(first, std::min(piece, total - first));
    }
  }

  /// What Python raised meanwhile comes out once the library has stopped and saved.
  template <typename Work>
  void run(Work work) {
    try {
      without_gil(work);
    } catch (const Cancelled&) {
      if (!raised_) throw;
    }
    if (raised_) std::rethrow_exception(raised_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  nb::object progress_;
  Clock::time_point next_;
  std::exception_ptr raised_;
};

/// Returns `work(options)`, whose progress Python hears, and which Ctrl-C can stop.
template <typename Options, typename Work>
auto monitored(Options options, const nb::object& progress, const Work& work) {
  Monitor monitor(progress);
  options.progress = [&](double fraction) { return monitor.report(fraction); };
  std::optional<decltype(work(options))> result;
  monitor.run([&] { result = work(options); });
  return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace advgpu::python
