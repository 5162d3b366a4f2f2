#include "host/src/shard/router.hpp"

#include <algorithm>
#include <bit>

namespace advgpu {

using kernels::kTileRows;
using kernels::kTileSlots;
using kernels::kTileWalk;

std::size_t Router::table_size() const {
  const std::size_t distinct = std::min(turns_.most_rows(), rows_.total());
  return std::bit_ceil(distinct + distinct / 2 + 1);
}

std::uint64_t Router::most_bytes() const { return table_size() * sizeof(Seen); }

std::uint64_t Router::most_step_bytes() const {
  constexpr std::uint64_t kTileWords = 2 * (kTileSlots + kTileRows);  // A vector grows by doubling.
  return (turns_.tiles.total() * kTileWords + std::uint64_t{turns_.tiles.largest()} * kTileSlots) *
         sizeof(kernels::Node);
}

// The walks of all the tiles come before their negatives, so the rows whose targets are needed come
// first.
template <bool kOwnTiles>
void Router::list(const kernels::Node* nodes, int worker, std::uint32_t turn,
                  StepTraffic& traffic) {
  const std::uint32_t first_tile = turns_.first(worker, turn);
  const std::uint32_t tiles = turns_.first(worker, turn + 1) - first_tile;
  const std::uint32_t first_own_tile = turns_.tiles.first();
  const kernels::Node first_node = rows_.first();
  const std::uint32_t own_nodes = rows_.size();
  const std::size_t mask = seen_.size() - 1;
  for (const bool in_walk : {true, false}) {
    for (std::uint32_t tile = first_tile; tile < first_tile + tiles; ++tile) {
      const kernels::Node* const slots = nodes + std::size_t{tile} * kTileSlots;
      // The CPU cannot predict which rows travel, so a mask takes the place of a branch.
      std::uint64_t travels = 0;
      for (int slot = in_walk ? 0 : kTileWalk; slot < (in_walk ? kTileWalk : kTileSlots); ++slot) {
        const bool is_own = slots[slot] - first_node < own_nodes;
        const bool is_present = slots[slot] != kernels::kMasked;
        travels |= (std::uint64_t{is_own != kOwnTiles} & std::uint64_t{is_present}) << slot;
      }
      for (; travels != 0; travels &= travels - 1) {
        const int slot = std::countr_zero(travels);
        const kernels::Node node = slots[slot];
        const int owner = kOwnTiles ? rows_.owner(node) : rows_.own();
        PeerTraffic& peer = kOwnTiles ? traffic.outgoing[owner] : traffic.incoming[worker];
        RowRequest& request = peer.requests[turn];

        std::size_t probe = node * std::uint64_t{0x9E3779B97F4A7C15} >> 32 & mask;
        const auto is_taken = [&] { return seen_[probe].tile - first_tile < tiles; };
        while (is_taken() && seen_[probe].node != node) probe = (probe + 1) & mask;
        Seen& seen = seen_[probe];
        const bool is_merged = merges_visits_ && in_walk && seen.tile == tile;
        if (!is_taken()) {
          seen = {node, tile, static_cast<std::uint32_t>(request.rows.size())};
          request.rows.push_back(node - rows_.first(owner));
          request.targets += in_walk ? 1 : 0;
        }
        seen.tile = tile;
        if (kOwnTiles) traffic.own_tiles[(tile - first_own_tile) * kTileSlots + slot] = seen.place;
        if (is_merged) continue;
        if (in_walk) peer.gradients.push_back(tile * kTileRows + slot);
        peer.gradients.push_back(tile * kTileRows + kTileWalk + slot);
      }
    }
  }
}

void Router::number_own_tiles(const kernels::Node* nodes, std::uint32_t turn,
                              StepTraffic& traffic) const {
  const int own = rows_.own();
  std::vector<kernels::Node> firsts(rows_.workers(), rows_.size());
  for (int owner = 1; owner < rows_.workers(); ++owner) {
    firsts[owner] = firsts[owner - 1] +
                    traffic.outgoing[owner - 1].requests[turn].count(kernels::Side::context);
  }
  const std::uint32_t first_slot = turns_.tiles.first() * kTileSlots;
  const std::uint32_t end = turns_.first(own, turn + 1) * kTileSlots;
  for (std::uint32_t slot = turns_.first(own, turn) * kTileSlots; slot < end; ++slot) {
    const kernels::Node node = nodes[slot];
    const int owner = rows_.owner(node);
    kernels::Node& local = traffic.own_tiles[slot - first_slot];
    local = owner == own ? node - rows_.first() : firsts[owner] + local;
    if (node == kernels::kMasked) local = kernels::kMasked;
  }
}

void Router::route(const kernels::Node* nodes, StepTraffic& traffic) {
  // The lists keep their memory from step to step.
  for (std::vector<PeerTraffic>* peers : {&traffic.outgoing, &traffic.incoming}) {
    peers->resize(rows_.workers());
    for (PeerTraffic& peer : *peers) {
      peer.gradients.clear();
      peer.requests.resize(turns_.count);
      for (RowRequest& request : peer.requests) {
        request.rows.clear();
        request.targets = 0;
      }
    }
  }
  traffic.own_tiles.resize(std::size_t{turns_.tiles.size()} * kTileSlots);
  seen_.assign(table_size(), {});
  for (std::uint32_t turn = 0; turn < turns_.count; ++turn) {
    for (int worker = 0; worker < rows_.workers(); ++worker) {
      worker == rows_.own() ? list<true>(nodes, worker, turn, traffic)
                            : list<false>(nodes, worker, turn, traffic);
    }
    number_own_tiles(nodes, turn, traffic);
  }
}

}  // namespace advgpu
