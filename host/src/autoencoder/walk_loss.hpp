#pragma once

#include "advgpu/autoencoder.hpp"
#include "host/src/plans/decoder.hpp"

namespace advgpu {

/// Skip-gram over restart walks. Its add() works as ReconstructionLoss's does.
class WalkLoss {
 public:
  /// The options are resolved.
  WalkLoss(const ResidentGraph& graph, const AutoencoderOptions& options, EpochSeed seed);

  void add(const Tensor& vectors, const Tensor& contexts, float* losses) const;
  const DrawnPairs& pairs() const { return pairs_; }

 private:
  kernels::Backend& backend_;
  kernels::WalkJob walk_job_;
  kernels::Buffer<NodeId> walks_;
  kernels::DrawWindowPairs draw_;
  DrawnPairs pairs_;
  float weight_;
};

}  // namespace advgpu
