// A false alarm would keep a user off a sound card, so each check runs at each width.
#include "advgpu/tables.hpp"
#include "tests/support/backends.hpp"

namespace advgpu::test {
namespace {

class SelfCheck : public BackendTest {};
ADVGPU_BACKEND_SUITE(SelfCheck);

TEST_P(SelfCheck, PassesOnASoundProcessor) {
  for (std::size_t family = 0; family < kKernelFamilyNames.size(); ++family) {
    for (std::size_t dim = 16; dim <= kMaxDim; dim *= simulated() ? 16 : 2) {
      EXPECT_EQ(context().check(static_cast<KernelFamily>(family), dim), "")
          << kKernelFamilyNames[family] << " at " << dim;
    }
  }
}

}  // namespace
}  // namespace advgpu::test
