#pragma once

#include "host/src/plans/resident_graph.hpp"
#include "kernels/samples.hpp"
#include "kernels/tiles.hpp"

namespace advgpu {

/// Fills tiles with the walks and negatives of the round that a RoundState describes.
class TileSampler {
 public:
  /// A long walk is cut into equal pieces, a tile each.
  static std::uint32_t tiles_per_walk(std::uint32_t length) {
    return kernels::ceil_div(length, kernels::kTileWalk);
  }

  /// Borrows `tiles`, which holds `walks` times tiles_per_walk(length) of them.
  TileSampler(ResidentGraph& graph, const WalkLaw& law, std::uint32_t length, std::uint64_t seed,
              const kernels::RoundState* round_state, NodeId* tiles, std::uint64_t walks)
      : backend_(graph.backend()),
        walks_(graph.epoch_walk_job(law, seed, round_state)),
        negatives_{tiles,
                   tiles_per_walk(length),
                   graph.degrees().negatives.data(),
                   graph.nodes(),
                   seed,
                   round_state} {
    const std::uint32_t pieces = tiles_per_walk(length);
    walks_.count = walks;
    walks_.out = {tiles, length, kernels::ceil_div(length, pieces), pieces, kernels::kTileSlots};
    // The slots past a short piece stay masked from here on.
    if (walks != 0 && length % kernels::kTileWalk != 0 && graph.arena().allocates())
      backend_.fill(tiles, 0xFF, walks * pieces * kernels::kTileSlots * sizeof(NodeId));
  }

  void run() const {
    backend_.samples().walk(walks_);
    backend_.tiles().for_each(walks_.count * walks_.out.pieces * negatives_.kPerTile, negatives_);
  }

 private:
  kernels::Backend& backend_;
  kernels::WalkJob walks_;
  kernels::DrawTileNegatives negatives_;
};

}  // namespace advgpu
