// Only the simulator can fail at each call in turn.
#include "advgpu/autoencoder.hpp"
#include "tests/simt/device_memory.hpp"
#include "tests/simt/machine.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

template <typename Options>
void fail_at_each_call(const Options& options) {
  const Graph graph = graph_of(3, {{0, 1}, {1, 2}}, {1, 2});
  Context context({.device = Device::cuda, .self_check = false});
  const Matrix<float> expected = train(context, graph, options).vectors;
  context.wait();
  const std::size_t free_bytes = simulated::free_device_bytes();
  long calls = 0;
  for (bool done = false; !done; ++calls) {
    simulated::calls_before_fault() = calls;
    try {
      const Matrix<float> vectors = train(context, graph, options).vectors;
      ASSERT_GE(simulated::calls_before_fault(), 0) << "call " << calls << " failed unseen";
      EXPECT_TRUE(same_bytes(vectors, expected));
      done = true;
    } catch (const DeviceError& error) {
      ASSERT_THAT(error.what(), ::testing::EndsWith(": an injected fault"));
    }
    simulated::calls_before_fault() = -1;
    context.wait();
    ASSERT_EQ(simulated::free_device_bytes(), free_bytes) << "after call " << calls;
  }
  EXPECT_GT(calls, 100);
}

TEST(Executor, ACudaErrorAtAnyCallOnTilesIsAnExceptionAndLeaksNothing) {
  fail_at_each_call(SkipGramOptions{.dim = 4, .epochs = 2, .batch = 3});
}

TEST(Executor, ACudaErrorAtAnyCallOnPairsIsAnExceptionAndLeaksNothing) {
  fail_at_each_call(SkipGramOptions{.adversary = Adversary::iadvt,
                                    .dim = 4,
                                    .epochs = 1,
                                    .length = 2,
                                    .batch = 6,
                                    .epsilon = 0.1F});
}

TEST(Executor, ACudaErrorAtAnyCallOfAnAutoencoderIsAnExceptionAndLeaksNothing) {
  fail_at_each_call(AutoencoderOptions{.dim = 4, .epochs = 2, .length = 2});
}

}  // namespace
}  // namespace advgpu::test
