#pragma once

#include "advgpu/tables.hpp"
#include "kernels/buffer.hpp"
#include "kernels/pairs.hpp"

namespace advgpu {

/// Sorts and takes a round of steps over pairs, and owns their workspace.
class PairStepper {
 public:
  static constexpr std::uint64_t kMaxStepTerms = 1 << 26;

  /// The most steps whose sort keys fit in 32 bits.
  static std::uint64_t max_steps(std::uint32_t nodes);

  /// Takes step_pairs, negatives, steps and one_table from `plan`.
  PairStepper(kernels::Arena arena, kernels::TableShape shape, kernels::PairPlan plan);

  /// `scales` may be null. `step.shape` may have fewer nodes than this was made for. The plan,
  /// the workspace and the losses are supplied here. It can be recorded.
  void run(const kernels::Node* pairs, const float* scales, kernels::PairStep step) const;

  /// They start as zeros, and grow with each measured step.
  kernels::Buffer<kernels::LossSum>& losses() { return losses_; }

 private:
  kernels::Backend& backend_;
  kernels::PairPlan plan_;
  int key_bits_;
  kernels::Buffer<std::uint32_t> unsorted_keys_;
  kernels::Buffer<std::uint32_t> numbers_;
  kernels::Buffer<std::uint32_t> keys_;
  kernels::Buffer<std::uint32_t> order_;
  kernels::Buffer<std::byte> sort_scratch_;
  kernels::Buffer<kernels::TermEnd> ends_;
  kernels::Buffer<float> workspace_;
  kernels::Buffer<kernels::LossSum> losses_;
};

kernels::PerturbationKind perturbation_kind(Adversary adversary);

}  // namespace advgpu
