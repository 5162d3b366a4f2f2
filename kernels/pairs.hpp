// The kernels of a step over pairs.
#pragma once

#include <variant>

#include "kernels/device.hpp"
#include "kernels/math/pair_step.hpp"

namespace advgpu::kernels {

using PairOp = std::variant<FindEndRows, GatherEnds, WriteEndKeys>;

class PairKernels : public Family<PairOp> {
 public:
  /// Takes all the steps of the plan, setting `step.index` for each.
  virtual void steps(const PairStep& step) = 0;
};

}  // namespace advgpu::kernels
