// The kernels that draw walks and pairs.
#pragma once

#include <variant>

#include "kernels/device.hpp"
#include "kernels/math/pair_samplers.hpp"
#include "kernels/math/walk.hpp"

namespace advgpu::kernels {

using SampleOp = std::variant<DrawEdgePairs, DrawWalkPairs, SetRoundState>;

class SampleKernels : public Family<SampleOp> {
 public:
  virtual void walk(const WalkJob& job) = 0;
};

}  // namespace advgpu::kernels
