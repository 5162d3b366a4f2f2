#include "host/src/shard/router.hpp"

#include <bit>

namespace advgpu {

using kernels::kTileRows;
using kernels::kTileSlots;
using kernels::kTileWalk;

std::size_t Router::table_size() const {
  const std::size_t distinct =
      std::min<std::size_t>(std::size_t{tiles_.largest()} * kTileSlots, rows_.total());
  return std::bit_ceil(distinct + distinct / 2 + 1);
}

std::uint64_t Router::most_bytes() const { return table_size() * sizeof(Seen); }

std::uint64_t Router::most_step_bytes() const {
  constexpr std::uint64_t kTileWords = 2 * (kTileSlots + kTileRows);  // A vector grows by doubling.
  return (tiles_.total() * kTileWords + std::uint64_t{tiles_.largest()} * kTileSlots) *
         sizeof(kernels::Node);
}

// The walks of all the tiles come before their negatives, so the rows whose targets are needed come
// first.
template <bool kOwnTiles>
void Router::list(const kernels::Node* nodes, int worker, StepRequests& requests) {
  const std::uint32_t first_tile = tiles_.first(worker);
  const std::uint32_t tiles = tiles_.size(worker);
  const kernels::Node first_node = rows_.first();
  const std::uint32_t own_nodes = rows_.size();
  const std::size_t mask = seen_.size() - 1;
  for (const bool in_walk : {true, false}) {
    for (std::uint32_t tile = first_tile; tile < first_tile + tiles; ++tile) {
      const kernels::Node* const slots = nodes + std::size_t{tile} * kTileSlots;
      // Whether a row travels is a coin toss, so a mask takes the place of a branch.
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
        RowRequest& request = kOwnTiles ? requests.made[owner] : requests.answered[worker];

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
        if (kOwnTiles) requests.own_tiles[(tile - first_tile) * kTileSlots + slot] = seen.place;
        if (is_merged) continue;
        if (in_walk) request.gradients.push_back(tile * kTileRows + slot);
        request.gradients.push_back(tile * kTileRows + kTileWalk + slot);
      }
    }
  }
}

void Router::route(const kernels::Node* nodes, StepRequests& requests) {
  const int workers = rows_.workers();
  for (std::vector<RowRequest>* all : {&requests.made, &requests.answered}) {
    all->resize(workers);
    for (RowRequest& request : *all) {
      request.rows.clear();
      request.targets = 0;
      request.gradients.clear();
    }
  }
  requests.own_tiles.resize(std::size_t{tiles_.size()} * kTileSlots);
  seen_.assign(table_size(), {});
  for (int worker = 0; worker < workers; ++worker) {
    worker == rows_.own() ? list<true>(nodes, worker, requests)
                          : list<false>(nodes, worker, requests);
  }

  // Only now is it known where each owner's rows begin.
  std::vector<kernels::Node> firsts(workers, rows_.size());
  for (int owner = 1; owner < workers; ++owner) {
    firsts[owner] = firsts[owner - 1] + requests.made[owner - 1].count(kernels::Side::context);
  }
  const kernels::Node* node = nodes + std::size_t{tiles_.first()} * kTileSlots;
  for (kernels::Node& local : requests.own_tiles) {
    if (*node == kernels::kMasked) {
      local = kernels::kMasked;
    } else {
      const int owner = rows_.owner(*node);
      local = owner == rows_.own() ? *node - rows_.first() : firsts[owner] + local;
    }
    ++node;
  }
}

}  // namespace advgpu
