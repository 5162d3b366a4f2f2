#include "kernels/cuda/policy.hpp"

#include "advgpu/generate.hpp"
#include "advgpu/neighbors.hpp"
#include "advgpu/train.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

class Policy : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(cuda, Policy, ::testing::Values(Device::cuda));

TEST_P(Policy, NoChoiceChangesAResult) {
  using kernels::cuda::LaunchPolicy;
  const Graph graph =
      generate_planted({.nodes = simulated() ? 40U : 20'000U, .mean_degree = 4}).graph;
  const Matrix<float> table = random_table(simulated() ? 600 : 20'000, 8, 1);
  const auto results = [&](const LaunchPolicy& policy) {
    kernels::cuda::launch_policy(backend()) = policy;
    return std::pair{train(context(), graph, {.dim = 8, .epochs = 1, .batch = 10}).vectors,
                     neighbors(context(), table.view(), {.queries = {{0, 599}}}).distances};
  };
  const auto [vectors, distances] = results({});
  std::vector<LaunchPolicy> policies{{.round_walks = 10, .update_blocks = 1}};
  for (const kernels::cuda::PolicyChoice& choice : kernels::cuda::kPolicyChoices) {
    policies.emplace_back().*choice.member = choice.value;
  }
  for (std::size_t i = 0; i < policies.size(); ++i) {
    const auto [other_vectors, other_distances] = results(policies[i]);
    EXPECT_TRUE(same_bytes(other_vectors, vectors)) << i;
    EXPECT_TRUE(same_bytes(other_distances, distances)) << i;
  }
}

}  // namespace
}  // namespace advgpu::test
