// The kernels that draw walks and pairs, and that move a run on to its next round.
#pragma once

#include <variant>

#include "kernels/device.hpp"
#include "kernels/math/node_ids.hpp"
#include "kernels/math/pair_samplers.hpp"
#include "kernels/math/walk.hpp"

namespace advgpu::kernels {

using SampleOp =
    std::variant<CountSteps, DrawEdgePairs, DrawWalkPairs, NarrowIds, PassEpoch, PassPairs,
                 PassWalks, SeekPairs, SetAdversary, SetRoundState, WidenIds>;

class SampleKernels : public Family<SampleOp> {
 public:
  virtual void walk(const WalkJob& job) = 0;
};

}  // namespace advgpu::kernels
