// Works out which rows travel in a step. Every worker sees all the step's tiles, and both ends of a
// message list its rows by the same rule. So no request has to be sent.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/src/shard/partition.hpp"
#include "kernels/math/tile.hpp"

namespace advgpu {

/// What one worker's tiles need of another worker's rows.
struct RowRequest {
  /// The distinct rows, by their numbers at their owner. The context row of each is needed.
  std::vector<kernels::Node> rows;
  std::uint32_t targets =
      0;  ///< So many of the first are in a walk, and need their target row too.
  std::vector<std::uint32_t> gradients;  ///< Those that go back, numbered as StepRoutes describes.

  std::uint32_t count(kernels::Side side) const {
    return side == kernels::Side::target ? targets : static_cast<std::uint32_t>(rows.size());
  }
};

struct StepRequests {
  std::vector<RowRequest> made;      ///< This worker's request to each owner.
  std::vector<RowRequest> answered;  ///< Each worker's request to this one.
  /// This worker's tiles in local numbers: its own rows, and then those of each request it made.
  std::vector<kernels::Node> own_tiles;
};

/// One thread's means to route one step after another. It borrows the partitions.
class Router {
 public:
  /// `merges_visits` is as in GradientBoxes.
  Router(const Partition& tiles, const Partition& rows, bool merges_visits)
      : tiles_(tiles), rows_(rows), merges_visits_(merges_visits) {}

  /// Bounds the host memory of one router, and of one step's requests.
  std::uint64_t most_bytes() const;
  std::uint64_t most_step_bytes() const;

  /// `nodes` has every worker's tiles of one step.
  void route(const kernels::Node* nodes, StepRequests& requests);

 private:
  /// An entry of a hash table. It is vacant unless its tile is one of the worker's being listed.
  struct Seen {
    kernels::Node node = 0;
    std::uint32_t tile = kernels::kMasked;  ///< The latest that has the node.
    std::uint32_t place = 0;                ///< The node's place in its request.
  };

  std::size_t table_size() const;
  template <bool kOwnTiles>
  void list(const kernels::Node* nodes, int worker, StepRequests& requests);

  const Partition& tiles_;
  const Partition& rows_;
  bool merges_visits_;
  std::vector<Seen> seen_;
};

}  // namespace advgpu
