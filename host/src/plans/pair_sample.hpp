#pragma once

#include "advgpu/pairs.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "host/src/plans/round_state.hpp"

namespace advgpu {

/// Draws an epoch's pairs. Walks are taken a block at a time, and pairs are shuffled within their
/// block, so memory does not grow with the graph. LINE's pairs are one block.
class PairSampler {
 public:
  /// Room for 16,384 walks of 40, so that each of the papers' graphs is shuffled whole.
  static constexpr std::uint32_t kBlockVisits = 40 << 14;
  static constexpr std::uint64_t kEdgeDrawsPerNode = 100;

  /// Borrows the graph and the round state.
  PairSampler(ResidentGraph& graph, const PairSampleOptions& options, std::uint32_t negatives,
              ResidentRoundState& round_state);

  std::uint32_t blocks() const { return blocks_; }
  std::uint64_t block_pairs() const { return block_pairs_; }

  /// Sets the round state, moved to a pair of a block. It takes that block's walks if they are not
  /// at hand.
  void seek(kernels::RoundState round_state, std::uint32_t block, std::uint64_t first_pair);
  /// Draws pairs from there on. It can be recorded.
  void run(NodeId* pairs, std::uint64_t count) const;

 private:
  ResidentGraph& graph_;
  PairSampleOptions options_;
  ResidentRoundState& round_state_;
  kernels::PairRows rows_;
  const kernels::AliasEntry* edge_sources_ = nullptr;
  std::uint32_t blocks_ = 1;
  std::uint32_t block_walks_ = 0;
  std::uint64_t block_pairs_ = 0;
  kernels::Buffer<NodeId> walks_;
  std::optional<std::pair<std::uint32_t, std::uint32_t>> epoch_and_block_at_hand_;
};

}  // namespace advgpu
