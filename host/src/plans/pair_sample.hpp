#pragma once

#include "advgpu/pairs.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "kernels/samples.hpp"

namespace advgpu {

/// Draws an epoch's pairs. Walks are taken a block at a time, and pairs are shuffled within their
/// block, so memory does not grow with the graph. LINE's pairs are one block.
class PairSampler {
 public:
  /// Room for 16,384 walks of 40, so that each of the papers' graphs is shuffled whole.
  static constexpr std::uint32_t kBlockVisits = 40 << 14;
  static constexpr std::uint64_t kEdgeDrawsPerNode = 100;

  /// Borrows the graph and the round state.
  PairSampler(ResidentGraph& graph, const PairSampleOptions& options,
              kernels::RoundState* round_state);

  std::uint32_t blocks() const { return blocks_.count; }
  std::uint64_t block_pairs() const { return blocks_.pairs; }

  /// Sets the round state, moved to a pair of a block.
  void seek(kernels::RoundState round_state, std::uint32_t block, std::uint64_t first_pair) const;
  /// Draws pairs from there on, and moves past them. It first takes the block's walks, if they are
  /// not at hand. It can be recorded.
  void run(NodeId* pairs, std::uint64_t count, std::uint32_t negatives) const;

 private:
  ResidentGraph& graph_;
  kernels::RoundState* round_state_;
  std::uint32_t window_;
  kernels::PairRows rows_;
  kernels::PairBlocks blocks_;
  const kernels::AliasEntry* edge_sources_ = nullptr;  ///< It is set only for LINE's pairs.
  kernels::Buffer<NodeId> walks_;
  kernels::WalkJob walk_job_;
};

}  // namespace advgpu
