#include "bench/kernels/ceilings.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace advgpu::bench {
namespace {

/// Several times the cache, and counting bytes read and written.
void time_copy(Run& run, CeilingLoops loops) {
  const std::size_t wanted = run.device() == Device::cuda ? 1 << 22 : 1 << 19;
  const auto rows = static_cast<std::uint32_t>(
      scale_of(run.device()) == Scale::smoke ? std::size_t{1} << 12 : wanted);
  const Resident<float> from = random_rows(run, {rows, 128}, 1);
  const Resident<float> to(run, rows, 128);
  const std::size_t bytes = from.buffer.size() * sizeof(float);
  const auto copy = [&] { loops.copy(run, to.view.data, from.view.data, bytes); };
  copy();
  check_result(to.row(rows - 1) == from.row(rows - 1), "the copy differs");
  const double moved = 2 * static_cast<double>(bytes);
  run.time({.items = moved, .unit = "bytes", .bytes = moved}, copy);
}

/// In a table about as large as the large graph's lists of neighbours.
void time_random_reads(Run& run, CeilingLoops loops) {
  std::vector<std::uint32_t> places(std::bit_floor(std::clamp<std::size_t>(
      large_graph(run.device()).neighbors().size(), 1 << 10, std::size_t{1} << 30)));
  std::ranges::generate(places, std::mt19937(1));
  const auto table = kernels::Buffer<std::uint32_t>::copy_of(run.backend(), places);
  const std::size_t most_chains = run.device() == Device::cuda ? 1 << 20 : 1 << 17;
  const Resident<std::uint32_t> ends(run, std::min(places.size(), most_chains), 1);
  const Chase chase{table.data(), static_cast<std::uint32_t>(places.size() - 1), ends.view.data,
                    static_cast<std::uint32_t>(ends.view.rows)};
  loops.chase(run, chase);
  const Chase on_host{places.data(), chase.mask};
  std::uint32_t place = chase.chains - 1;
  for (std::uint32_t i = 0; i < Chase::kSteps; ++i) place = on_host.next(chase.chains - 1, place);
  check_result(ends.row(chase.chains - 1)[0] == place, "a chain ended in the wrong place");
  const double reads = static_cast<double>(chase.chains) * Chase::kSteps;
  run.time({.items = reads, .unit = "reads", .reads = reads}, [&] { loops.chase(run, chase); });
}

void time_matrix_rate(Run& run, CeilingLoops loops) {
  const Resident<float> result(run, 1, 1);
  const double flops = loops.multiply(run, result.view.data);
  const float sum = result.row(0)[0];
  check_result(sum > 0 && std::isfinite(sum), "the products did not add up");
  run.time({.items = flops, .unit = "flops", .flops = flops},
           [&] { loops.multiply(run, result.view.data); });
}

}  // namespace

void add_ceilings(const Suite& suite, CeilingLoops loops) {
  suite.add("ceiling", "copy", [=](Run& run) { time_copy(run, loops); });
  suite.add("ceiling", "random_reads", [=](Run& run) { time_random_reads(run, loops); });
  suite.add("ceiling", "matrix", [=](Run& run) { time_matrix_rate(run, loops); });
}

}  // namespace advgpu::bench
