// How a benchmark is registered, checked, timed and reported. `python -m bench` reads the reports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "advgpu/context.hpp"

namespace benchmark {
class State;
}

namespace advgpu::bench {

/// Of one call. Bytes are those that the algorithm must move, before any cache. What is left at 0
/// is not held to its ceiling.
struct Cost {
  double items = 0;
  const char* unit = "";
  double bytes = 0;
  double flops = 0;  ///< In matrix products.
  double reads = 0;  ///< Random ones, each of which depends on the one before.
};

/// Ends a benchmark that does not apply.
struct Skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Ends the benchmark as failed unless its result is sound.
void check_result(bool sound, const char* otherwise);

double seconds_now();

/// One benchmark's run, with a context that counts its memory.
class Run {
 public:
  Run(benchmark::State& state, Device device);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  Device device() const { return device_; }
  Context& context() { return context_; }
  kernels::Backend& backend() { return context_.backend(); }
  /// Null until the context has allocated something, and on the CPU.
  void* stream() const { return stream_; }

  /// Reports the median of some calls of `work`, each to its end. The check has warmed it up.
  void time(const Cost& cost, const std::function<void()>& work);
  /// Reports a time that the benchmark took itself.
  void report(const Cost& cost, double seconds);
  /// Adds a figure to the report.
  void note(const char* name, double value);

 private:
  Allocator counting_allocator();

  benchmark::State& state_;
  Device device_;
  void* stream_ = nullptr;
  std::size_t held_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  std::optional<Context> supplier_;  // Allocates just as a context without a hook would.
  Context context_;
};

/// Takes one device's benchmarks. Each is named FAMILY/DEVICE/VARIANT.
struct Suite {
  Device device;

  void add(const std::string& family, const std::string& variant,
           const std::function<void(Run&)>& body) const;
  void add(const std::string& family, const std::function<void(Run&)>& body) const {
    add(family, "", body);
  }
};

/// A file defines one of these. Its function is called for each device that the machine has.
struct Benchmarks {
  enum class Place { first, last };

  explicit Benchmarks(void (*add_to)(const Suite&), Place place = Place::last) {
    all().insert(place == Place::first ? all().begin() : all().end(), add_to);
  }

  static std::vector<void (*)(const Suite&)>& all();
};

}  // namespace advgpu::bench
