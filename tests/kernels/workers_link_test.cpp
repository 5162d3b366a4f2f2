// One GPU is enough to meet the real NCCL, since a rank may send to itself within a group.
#include <algorithm>
#include <numeric>

#include "kernels/buffer.hpp"
#include "kernels/link.hpp"
#include "tests/support/backends.hpp"

namespace advgpu::test {
namespace {

class DeviceLinks : public BackendTest {};
ADVGPU_BACKEND_SUITE(DeviceLinks);

TEST_P(DeviceLinks, KeepTheOrderOfMessagesAndOfTheStream) {
  if (!backend().is_device()) GTEST_SKIP() << "MPI moves the CPU's memory";
  std::string id;
  try {
    id = kernels::prepare_device_link(backend(), true);
  } catch (const DeviceError& error) {
    ASSERT_FALSE(simulated()) << error.what();
    GTEST_SKIP() << error.what();
  }
  const auto link = kernels::make_device_link(backend(), id, 0, 1);
  std::vector<std::uint8_t> bytes(251);
  std::iota(bytes.begin(), bytes.end(), 0);
  const auto from = kernels::Buffer<std::uint8_t>::copy_of(backend(), bytes);
  const auto to = kernels::Buffer<std::uint8_t>::filled(backend(), bytes.size());
  // The first 51 bytes go to the end.
  const kernels::Message sends[] = {{0, from.data(), 51}, {0, from.data() + 51, 200}};
  const kernels::Message receives[] = {{0, to.data() + 200, 51}, {0, to.data(), 200}};
  link->exchange(sends, receives);
  std::ranges::rotate(bytes, bytes.begin() + 51);
  EXPECT_EQ(to.to_host(), bytes);
}

}  // namespace
}  // namespace advgpu::test
