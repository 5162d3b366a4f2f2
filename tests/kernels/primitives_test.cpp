// On a card, this holds the hardware to what the executor assumes of it.
#include "tests/kernels/primitives.hpp"

#include <random>
#include <set>

#include "tests/support/backends.hpp"

namespace advgpu::test {
namespace {

class Primitives : public BackendTest {
 protected:
  static Probe run_probe() {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    Probe probe{};
    for (auto& row : probe.matrix) {
      for (auto& value : row) value = simulated::to_bf16(normal(random));
    }
    for (float& value : probe.values) value = normal(random);
    const auto stream = kernels::cuda::runtime::make_stream();
    const Context context({.device = Device::cuda, .stream = stream.get()});
    const auto buffer = kernels::Buffer<Probe>::copy_of(context.backend(), {&probe, 1});
    launch_probe(buffer.data(), {stream.get()});
    return buffer.to_host()[0];
  }
};

INSTANTIATE_TEST_SUITE_P(cuda, Primitives, ::testing::Values(Device::cuda));

TEST_P(Primitives, ScalarOnesMatchTheSimulation) {
  const Probe probe = run_probe();
  std::set<std::uint32_t> tickets;
  for (int lane = 0; lane < 32; ++lane) {
    const LaneProbe& found = probe.lanes[lane];
    EXPECT_EQ(found.shuffled, probe.values[probe_row(lane)]);
    EXPECT_EQ(found.exchanged, probe.values[lane ^ 5]);
    EXPECT_EQ(probe.lanes[31 - lane].ballot >> lane & 1, probe.values[lane] > 0 ? 1 : 0);
    EXPECT_EQ(found.packed & 0xFFFF, simulated::to_bf16(probe.values[lane]));
    EXPECT_EQ(found.unpacked[0], simulated::half_of(found.packed, 0));
    // Odd lanes are ties, which go to the even neighbour.
    EXPECT_EQ(found.unpacked[1], 1 + std::nearbyint(lane / 2.0) / 128);
    EXPECT_EQ(found.threads, 32);
    tickets.insert(found.ticket);
  }
  EXPECT_EQ(tickets.size(), 32);
  EXPECT_EQ(probe.counter, 32);
}

TEST_P(Primitives, MatrixOnesMatchTheSimulation) {
  const Probe probe = run_probe();
  simulated::Lanes<const simulated::Bf16*> rows{};
  for (int lane = 0; lane < 32; ++lane) rows[lane] = probe.matrix[probe_row(lane)];
  const auto plain = simulated::load_matrices(rows, false);
  for (const simulated::Bf16*& row : rows) row += 8;
  const auto transposed = simulated::load_matrices(rows, true);
  simulated::Lanes<simulated::MmaOperands> operands{};
  for (int lane = 0; lane < 32; ++lane) {
    operands[lane] = {plain[lane],
                      {transposed[lane].quarters[0], transposed[lane].quarters[3]},
                      {{1, 2, 3, probe.values[lane]}}};
  }
  const auto product = simulated::multiply_add(operands);
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(probe.lanes[lane].plain.quarters[i], plain[lane].quarters[i]);
      EXPECT_EQ(probe.lanes[lane].transposed.quarters[i], transposed[lane].quarters[i]);
      EXPECT_NEAR(probe.lanes[lane].product.values[i], product[lane].values[i], 1e-4);
    }
  }
}

}  // namespace
}  // namespace advgpu::test
