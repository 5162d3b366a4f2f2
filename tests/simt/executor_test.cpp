// Kernels with planted bugs, which the executor must catch.
#include "tests/simt/executor.hpp"

#include <cmath>

#include "kernels/cuda/simt.cuh"
#include "tests/support/backends.hpp"

namespace advgpu::test {
namespace {

using namespace kernels::cuda;
using simulated::Order;

struct PlantedShared {
  alignas(16) float values[64];
};

std::vector<float> run_planted(void (*kernel)(float*), Order order = Order::forward,
                               LaunchShape shape = {1, 64, sizeof(PlantedShared)}) {
  const auto stream = runtime::make_stream();
  const Context context({.device = Device::cuda, .stream = stream.get()});
  const kernels::Buffer<float> out(context.backend(), 64);
  simulated::order() = order;
  simt::launch(kernel, shape, {stream.get()}, out.data());
  return out.to_host();
}

/// Each thread reads what thread kWriter wrote.
template <int kWriter, bool kSynchronised>
void broadcast(float* out) {
  auto& shared = simt::shared<PlantedShared>().values;
  if (simt::thread_index() == kWriter) shared[0] = 7;
  if (kSynchronised) simt::sync_block();
  out[simt::thread_index()] = shared[0];
}

void broadcast_in_warp_without_sync(float* out) {
  auto& shared = simt::shared<PlantedShared>().values;
  if (simt::thread_index() % 32 == 0) shared[simt::thread_index() / 32] = 7;
  out[simt::thread_index()] = shared[simt::thread_index() / 32];
}

bool right_in_both_orders(void (*kernel)(float*)) {
  const std::vector<float> sevens(64, 7);
  return run_planted(kernel, Order::forward) == sevens &&
         run_planted(kernel, Order::reverse) == sevens;
}

auto faults(void (*kernel)(float*)) {
  return [kernel] { run_planted(kernel); };
}

TEST(Executor, CatchesAMissingBarrier) {
  EXPECT_TRUE(right_in_both_orders(broadcast<0, true>));
  EXPECT_TRUE(right_in_both_orders(broadcast<63, true>));
  EXPECT_FALSE(right_in_both_orders(broadcast<0, false>));
  EXPECT_FALSE(right_in_both_orders(broadcast<63, false>));
  EXPECT_FALSE(right_in_both_orders(broadcast_in_warp_without_sync));
}

TEST(Executor, DoesNotTakeAWarpOperationForTheBlocksBarrier) {
  EXPECT_FALSE(right_in_both_orders([](float* out) {
    auto& shared = simt::shared<PlantedShared>().values;
    if (simt::thread_index() == 0) shared[0] = 7;
    simt::sync_warp();
    out[simt::thread_index()] = shared[0];
  }));
}

TEST(Executor, PoisonsSharedAndFreshMemory) {
  const auto found =
      run_planted([](float* out) { out[0] = simt::shared<PlantedShared>().values[9]; });
  EXPECT_TRUE(std::isnan(found[0]));
  EXPECT_TRUE(std::isnan(found[63]));
}

TEST(Executor, ReportsDivergence) {
  EXPECT_THAT(faults([](float*) {
                if (simt::thread_index() < 32) simt::sync_block();
              }),
              throws<DeviceError>("divergent barrier"));
  const auto two_barriers = [](float*) {
    if (simt::thread_index() < 5) simt::sync_block();
    if (simt::thread_index() >= 5) simt::sync_block();
  };
  EXPECT_THAT(faults(two_barriers), throws<DeviceError>("divergent barrier"));
  EXPECT_THAT(faults([](float* out) {
                if (simt::thread_index() != 3) out[0] = simt::shuffle(1.0F, 3);
              }),
              throws<DeviceError>("divergent warp operation"));
}

TEST(Executor, ReportsBadAddresses) {
  EXPECT_THAT(faults([](float* out) { simt::load<Float4>(out + 1); }),
              throws<DeviceError>("misaligned"));
  EXPECT_THAT(faults([](float* out) { simt::store(out + 64, Float4{}); }),
              throws<DeviceError>("outside device memory"));
  EXPECT_THAT(faults([](float* out) { simt::load_quarters(reinterpret_cast<Bf16*>(out)); }),
              throws<DeviceError>("outside shared memory"));
  EXPECT_THAT(faults([](float*) {
                static const Float4 on_the_host{};
                simt::load<Float4>(&on_the_host);
              }),
              throws<DeviceError>("outside device memory"));
}

TEST(Executor, EnforcesLaunchLimits) {
  const auto launch = [](LaunchShape shape) {
    return [shape] { run_planted(broadcast<0, true>, Order::forward, shape); };
  };
  EXPECT_THAT(launch({1, 2048, 256}), throws<DeviceError>("launch limits"));
  EXPECT_THAT(launch({1, 64, 100 << 10}), throws<DeviceError>("launch limits"));
  EXPECT_THAT(launch({std::uint64_t{1} << 31, 64, 256}), throws<DeviceError>("too many blocks"));
  EXPECT_THAT(launch({1, 64, 16}), throws<DeviceError>("more shared memory"));
}

TEST(Executor, KeepsTheHostOutOfDeviceMemory) {
  const Context context({.device = Device::cuda});
  const kernels::Buffer<float> buffer(context.backend(), 4);
  EXPECT_DEATH(*static_cast<volatile float*>(buffer.data()) = 1, "");
}

}  // namespace
}  // namespace advgpu::test
