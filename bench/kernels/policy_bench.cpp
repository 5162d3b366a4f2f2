// Each other choice of launch policy beside the default, which is timed twice to show the noise.
#include "kernels/cuda/policy.hpp"

#include <fmt/format.h>

#include "bench/kernels/epochs.hpp"
#include "bench/kernels/neighbors.hpp"

namespace advgpu::bench {
namespace {

using kernels::cuda::LaunchPolicy;

/// The first to run gives the bytes that the others must match.
void time_policy(Run& run, const LaunchPolicy& policy) {
  static const Graph graph = generate_rmat(power_law(2 * sweep_nodes(Device::cuda)));
  kernels::cuda::launch_policy(run.backend()) = policy;
  const std::size_t hash = time_epoch(run, graph, {}, true);
  static const std::size_t first_hash = hash;
  check_result(hash == first_hash, "the policy changed the vectors");
}

void time_search_policy(Run& run, const LaunchPolicy& policy) {
  kernels::cuda::launch_policy(run.backend()) = policy;
  time_neighbors(run, {{static_cast<std::uint32_t>(sweep_nodes(Device::cuda)), 128}, 1024});
}

const Benchmarks kPolicies([](const Suite& suite) {
  if (suite.device != Device::cuda) return;
  suite.add("policy", "default", [](Run& run) { time_policy(run, {}); });
  suite.add("policy", "neighbor_blocks:default", [](Run& run) { time_search_policy(run, {}); });
  for (const kernels::cuda::PolicyChoice& choice : kernels::cuda::kPolicyChoices) {
    LaunchPolicy policy;
    policy.*choice.member = choice.value;
    const auto time =
        choice.member == &LaunchPolicy::neighbor_blocks ? time_search_policy : time_policy;
    suite.add("policy", fmt::format("{}:{}", choice.name, choice.value),
              [=](Run& run) { time(run, policy); });
  }
  suite.add("policy", "default_again", [](Run& run) { time_policy(run, {}); });
});

}  // namespace
}  // namespace advgpu::bench
