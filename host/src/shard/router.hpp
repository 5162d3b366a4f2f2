// Works out which rows travel in a step. Every worker sees all the step's tiles, and both ends of a
// message list its rows by the same rule. So no request has to be sent.
#pragma once

#include <cstdint>
#include <vector>

#include "host/src/shard/partition.hpp"
#include "kernels/math/tile.hpp"

namespace advgpu {

/// Each worker takes its tiles of a step in the same number of turns, and fetches rows for each.
struct TileTurns {
  Partition tiles;
  std::uint32_t count = 1;

  /// Returns the first tile of a worker's turn. The turn `count` stands for its end.
  std::uint32_t first(int worker, std::uint32_t turn) const {
    return tiles.first(worker) +
           static_cast<std::uint32_t>(std::uint64_t{tiles.size(worker)} * turn / count);
  }
  /// Bounds the rows that one turn reads from a table.
  std::uint32_t most_rows() const {
    return kernels::ceil_div(tiles.largest(), count) * kernels::kTileSlots;
  }
};

/// What the tiles of one turn need of one other worker's rows.
struct RowRequest {
  /// The distinct rows, by their numbers at their owner. The context row of each is needed.
  std::vector<kernels::Node> rows;
  /// So many of the first are in a walk, and need their target row too.
  std::uint32_t targets = 0;

  std::uint32_t count(kernels::Side side) const {
    return side == kernels::Side::target ? targets : static_cast<std::uint32_t>(rows.size());
  }
};

/// What passes one way between this worker and another in a step.
struct PeerTraffic {
  std::vector<RowRequest> requests;      ///< Each turn has one.
  std::vector<std::uint32_t> gradients;  ///< They are numbered as StepRoutes describes.
};

struct StepTraffic {
  std::vector<PeerTraffic> outgoing;  ///< This worker's requests and gradients, for each owner.
  std::vector<PeerTraffic> incoming;  ///< Each worker's requests and gradients, for this one.
  /// This worker's tiles in local numbers: its own rows, and then those that the turn requests.
  std::vector<kernels::Node> own_tiles;
};

/// One thread's means to route one step after another. It borrows `turns` and `rows`.
class Router {
 public:
  /// `merges_visits` is as in GradientBoxes.
  Router(const TileTurns& turns, const Partition& rows, bool merges_visits)
      : turns_(turns), rows_(rows), merges_visits_(merges_visits) {}

  /// These bound the host memory of one router, and of one step's traffic.
  std::uint64_t most_bytes() const;
  std::uint64_t most_step_bytes() const;

  /// `nodes` has every worker's tiles of one step.
  void route(const kernels::Node* nodes, StepTraffic& traffic);

 private:
  /// An entry of a hash table. It is vacant unless its tile is in the turn that is being listed.
  struct Seen {
    kernels::Node node = 0;
    std::uint32_t tile = kernels::kMasked;  ///< The latest tile in which the node was seen.
    std::uint32_t place = 0;                ///< The node's place in its request.
  };

  std::size_t table_size() const;
  /// Lists the rows that travel for one turn of a worker. With kOwnTiles, it also notes each
  /// fetched row's place in its request, which number_own_tiles() turns into a local number.
  template <bool kOwnTiles>
  void list(const kernels::Node* nodes, int worker, std::uint32_t turn, StepTraffic& traffic);
  void number_own_tiles(const kernels::Node* nodes, std::uint32_t turn, StepTraffic& traffic) const;

  const TileTurns& turns_;
  const Partition& rows_;
  bool merges_visits_;
  std::vector<Seen> seen_;
};

}  // namespace advgpu
