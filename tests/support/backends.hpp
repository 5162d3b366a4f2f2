// One suite for every back end. Its "cuda" half runs on the simulated executor in simt_tests, and
// on the card in kernel_tests, where it is skipped if there is none.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

#include "advgpu/context.hpp"
#include "advgpu/errors.hpp"
#include "kernels/buffer.hpp"

namespace advgpu::test {

/// The version in the simulator's stand-in for CUDA's header.
inline constexpr std::string_view kSimulatedBuild = "0.1";

class BackendTest : public ::testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    const std::string problem = on_cuda() ? cuda_info().problem : "";
    if (!problem.empty()) GTEST_SKIP() << "no GPU: " << problem;
    // A test says more of a faulty kernel than the self-check would.
    context_ = std::make_unique<Context>(
        ContextOptions{.device = GetParam(), .threads = 2, .self_check = false});
  }

  Context& context() { return *context_; }
  kernels::Backend& backend() { return context().backend(); }
  static bool on_cuda() { return GetParam() == Device::cuda; }
  static bool simulated() { return on_cuda() && cuda_info().build == kSimulatedBuild; }

  /// Relative, for fp32 kernels.
  static constexpr double kFloatTolerance = 5e-5;
  /// For the tile kernel. On tensor cores it rounds rows, slopes and gradients to bf16, 2^-9 each.
  static double tile_tolerance() { return on_cuda() ? 1e-2 : kFloatTolerance; }

  /// A copy in the context's own memory.
  template <typename Range>
  auto resident(const Range& values) {
    using Value = std::remove_const_t<std::ranges::range_value_t<Range>>;
    return kernels::Buffer<Value>::copy_of(backend(), values);
  }

 private:
  std::unique_ptr<Context> context_;
};

template <typename Exception>
auto throws(const std::string& cause) {
  return ::testing::ThrowsMessage<Exception>(::testing::HasSubstr(cause));
}

}  // namespace advgpu::test

#define ADVGPU_BACKEND_SUITE(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(cpu, Suite, ::testing::Values(advgpu::Device::cpu),   \
                           [](const auto&) { return "cpu"; });                   \
  INSTANTIATE_TEST_SUITE_P(cuda, Suite, ::testing::Values(advgpu::Device::cuda), \
                           [](const auto&) { return "cuda"; })
