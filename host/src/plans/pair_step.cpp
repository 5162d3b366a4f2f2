#include "host/src/plans/pair_step.hpp"

#include <bit>

namespace advgpu {
namespace {

int bits_for(std::uint32_t largest) { return static_cast<int>(std::bit_width(largest)); }

}  // namespace

std::uint64_t PairStepper::max_steps(std::uint32_t nodes) {
  return std::uint64_t{1} << (31 - bits_for(nodes));
}

PairStepper::PairStepper(kernels::Arena arena, kernels::TableShape shape, kernels::PairPlan plan)
    : backend_(arena.backend()),
      plan_(plan),
      key_bits_(bits_for(shape.nodes) + bits_for(plan.round_ends() / plan.segment() - 1)),
      unsorted_keys_(arena, plan.round_ends()),
      numbers_(arena, plan.round_ends()),
      keys_(arena, plan.round_ends()),
      order_(arena, plan.round_ends()),
      sort_scratch_(arena, backend_.sort_scratch_bytes(plan.round_ends(), key_bits_)),
      ends_(arena, plan.round_ends()),
      workspace_(arena, shape.offset(2 * plan.step_ends())),
      losses_(kernels::Buffer<kernels::LossSum>::filled(arena, plan.step_ends())) {
  plan_.node_bits = bits_for(shape.nodes);
  plan_.keys = keys_.data();
  plan_.ends = ends_.data();
}

void PairStepper::run(const kernels::Node* pairs, const float* scales,
                      kernels::PairStep step) const {
  const std::uint32_t ends = plan_.round_ends();
  backend_.pairs().for_each(
      ends / 2, kernels::WriteEndKeys{plan_, pairs, unsorted_keys_.data(), numbers_.data()});
  backend_.sort({unsorted_keys_.data(), numbers_.data(), keys_.data(), order_.data(), ends,
                 key_bits_, sort_scratch_.data(), plan_.segment(), plan_.node_bits});
  std::uint32_t* const rows = numbers_.data();  // The sort has done with the numbers.
  backend_.pairs().for_each(ends, kernels::FindEndRows{plan_, order_.data(), rows});
  backend_.pairs().for_each(
      ends, kernels::GatherEnds{plan_, unsorted_keys_.data(), order_.data(), rows, scales});

  step.perturbation.shape = step.shape;
  step.perturbation.layout = step.layout;
  step.plan = plan_;
  step.workspace = workspace_.data();
  step.losses = losses_.data();
  backend_.pairs().steps(step);
}

kernels::PerturbationKind perturbation_kind(Adversary adversary) {
  if (adversary == Adversary::iadvt) return kernels::PerturbationKind::directions;
  if (adversary == Adversary::random) return kernels::PerturbationKind::noise;
  return kernels::PerturbationKind::gradient;
}

}  // namespace advgpu
