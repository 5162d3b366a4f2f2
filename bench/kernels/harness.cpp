#include "bench/kernels/harness.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "bench/kernels/inputs.hpp"

namespace advgpu::bench {
namespace {

/// One of the kernel's counts of this process's memory.
double process_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kibibytes;
  }
  return 1024 * kibibytes;
}

/// Returns what is resident now.
double restart_resident_peak() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  return process_bytes("VmRSS:");
}

}  // namespace

void check_result(bool sound, const char* otherwise) {
  if (!sound) throw std::runtime_error(otherwise);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Run::Run(benchmark::State& state, Device device)
    : state_(state),
      device_(device),
      context_({.device = device, .allocator = counting_allocator(), .self_check = false}) {}

Allocator Run::counting_allocator() {
  return {[this](std::size_t bytes, void* stream) {
            stream_ = stream;
            if (!supplier_) supplier_.emplace(ContextOptions{.device = device_, .stream = stream});
            void* const pointer = supplier_->backend().allocate(bytes);
            held_bytes_ += bytes;
            peak_bytes_ = std::max(peak_bytes_, held_bytes_);
            return pointer;
          },
          [this](void* pointer, std::size_t bytes, void* /*stream*/) {
            held_bytes_ -= bytes;
            if (supplier_) supplier_->backend().release(pointer, bytes);
          }};
}

void Run::time(const Cost& cost, const std::function<void()>& work) {
  context_.wait();
  const bool on_host_alone = peak_bytes_ == 0;
  const double resident = on_host_alone ? restart_resident_peak() : 0;
  const double enough = scale_of(device_) == Scale::smoke ? 0 : 0.25;
  std::vector<double> times;
  for (double spent = 0; spent <= enough || (times.size() < 3 && spent < 4 * enough);) {
    const double start = seconds_now();
    work();
    context_.wait();
    spent += times.emplace_back(seconds_now() - start);
  }
  std::ranges::sort(times);
  report(cost, times[(times.size() - 1) / 2]);
  if (on_host_alone) note("peak_bytes", process_bytes("VmHWM:") - resident);
}

// The time is taken beforehand, since Google Benchmark would repeat the setup for each trial count.
void Run::report(const Cost& cost, double seconds) {
  for ([[maybe_unused]] const auto iteration : state_) state_.SetIterationTime(seconds);
  state_.SetLabel(cost.unit);
  const auto rate = [&](const char* name, double amount) {
    if (amount != 0) note(name, amount / seconds);
  };
  rate("rate", cost.items);
  rate("bytes_per_second", cost.bytes);
  rate("flops_per_second", cost.flops);
  rate("reads_per_second", cost.reads);
  note("peak_bytes", static_cast<double>(peak_bytes_));
}

void Run::note(const char* name, double value) { state_.counters[name] = value; }

void Suite::add(const std::string& family, const std::string& variant,
                const std::function<void(Run&)>& body) const {
  const std::string name = fmt::format("{}/{}{}{}", family, device == Device::cuda ? "cuda" : "cpu",
                                       variant.empty() ? "" : "/", variant);
  const auto guarded = [body, where = device](benchmark::State& state) {
    try {
      Run run(state, where);
      body(run);
    } catch (const Skipped& reason) {
      state.SkipWithError(fmt::format("skipped: {}", reason.what()).c_str());
    } catch (const std::exception& fault) {
      state.SkipWithError(fault.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), guarded)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

std::vector<void (*)(const Suite&)>& Benchmarks::all() {
  static std::vector<void (*)(const Suite&)> files;
  return files;
}

}  // namespace advgpu::bench

int main(int argc, char** argv) {
  using namespace advgpu;
  const std::string problem = cuda_info().problem;
  if (!problem.empty()) benchmark::AddCustomContext("GPU benchmarks are skipped", problem);
  for (const Device device : {Device::cuda, Device::cpu}) {
    if (device == Device::cuda && !problem.empty()) continue;
    for (const auto add_to : bench::Benchmarks::all()) add_to({device});
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
