// An autoencoder's reconstruction loss. add() adds its gradient to the tensor's, and its value to
// `losses`, which has a place for each node. It may be recorded, and draws anew for each epoch.
#pragma once

#include <optional>

#include "advgpu/layers.hpp"
#include "host/src/plans/adjacency.hpp"

namespace advgpu {

/// A matrix, and the loss's gradient by it.
struct Tensor {
  kernels::TableShape shape;
  float* values = nullptr;
  float* gradient = nullptr;
};

struct EpochSeed {
  std::uint64_t seed;
  const kernels::RoundState* round_state;
};

/// Drawn pairs. A stable sort by each end in turn fixes the order of every node's sum.
class DrawnPairs {
 public:
  DrawnPairs(kernels::Arena arena, std::uint32_t nodes, std::uint64_t count, EpochSeed seed);

  const kernels::PairDraw& draw() const { return draw_; }
  std::uint64_t size() const { return sources_.size(); }

  /// Each pair has the same weight.
  void add(const Tensor& sources, const Tensor& targets, bool sources_ascend, float weight,
           float* losses) const;

 private:
  kernels::Backend& backend_;
  int key_bits_;
  kernels::Buffer<NodeId> sources_;
  kernels::Buffer<NodeId> targets_;
  kernels::Buffer<NodeId> sorted_ends_;
  kernels::Buffer<NodeId> sorted_partners_;
  kernels::Buffer<std::uint64_t> offsets_;
  kernels::Buffer<std::byte> scratch_;
  kernels::PairDraw draw_;
};

class ReconstructionLoss {
 public:
  ReconstructionLoss(const Adjacency& adjacency, Decoder decoder, EpochSeed seed,
                     const Tensor& vectors, float* losses);

  void add() const { add(vectors_); }
  /// Does the same for another tensor of the same shape.
  void add(const Tensor& vectors) const;
  /// Empty for the exact decoder.
  const std::optional<DrawnPairs>& negatives() const { return negatives_; }

 private:
  kernels::LayerKernels& layers_;
  Tensor vectors_;
  kernels::PairListsJob edges_;
  float repulsion_ = 0;
  kernels::AllPairsWork all_pairs_;
  std::optional<DrawnPairs> negatives_;
};

}  // namespace advgpu
