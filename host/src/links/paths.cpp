#include "host/src/links/paths.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace advgpu::links {
namespace {

/// Finding a row in memory takes about as long as following this many of its edges.
constexpr std::uint32_t kRowCost = 8;

/// The edges that one step may follow. A small graph can afford more for each node.
std::uint64_t step_budget(std::size_t nodes, std::uint32_t degree) {
  constexpr std::uint64_t kForAllNodes = 1 << 26;
  constexpr std::uint64_t kForANode = 1024;
  constexpr std::uint64_t kForAnEdge = 48;
  return std::max(kForAllNodes / nodes, kForANode) + kForAnEdge * degree;
}

}  // namespace

void keep_best_bids(std::vector<Bid>& bids, std::uint64_t budget) {
  // A bucket is a float's exponent and the first three bits of its fraction.
  const auto bucket = [](const Bid& bid) {
    return std::bit_cast<std::uint32_t>(bid.priority) >> 20;
  };
  std::uint64_t total = 0;
  std::uint32_t lowest = ~0U;
  std::uint32_t highest = 0;
  for (const Bid& bid : bids) {
    total += bid.cost;
    lowest = std::min(lowest, bucket(bid));
    highest = std::max(highest, bucket(bid));
  }
  if (total <= budget) return;

  std::array<std::uint64_t, 2048> costs;
  std::fill(costs.begin() + lowest, costs.begin() + highest + 1, 0);
  for (const Bid& bid : bids) costs[bucket(bid)] += bid.cost;
  std::uint32_t last = highest;
  for (; costs[last] <= budget; --last) budget -= costs[last];

  std::size_t kept = 0;
  for (const Bid bid : bids) {
    const bool fits_last = bucket(bid) == last && bid.cost <= budget;
    budget -= fits_last ? bid.cost : 0;
    bids[kept] = bid;
    kept += bucket(bid) > last || fits_last ? 1 : 0;
  }
  bids.resize(kept);
}

// A step lists each node before it knows whether the node is new, so the list has a spare place.
PathCounter::PathCounter(const SparseMatrix& steps)
    : steps_(steps), cells_(steps.columns), reached_(steps.columns + 1) {}

void PathCounter::count_from(NodeId start) {
  for (const NodeId node : reached()) cells_[node] = {};
  const std::uint64_t budget = step_budget(cells_.size(), row_size(steps_, start));
  take_second_step(start, budget);
  take_third_step(start, budget);
}

// A hub gives each of its neighbours very little, so hubs are the first to be left out.
void PathCounter::take_second_step(NodeId start, std::uint64_t budget) {
  const auto start_degree = static_cast<float>(row_size(steps_, start));
  bids_.clear();
  each_in_row(steps_, start, [&](NodeId node, float chance) {
    const std::uint32_t degree = row_size(steps_, node);
    if (degree == 0 || degree > budget) return;
    bids_.push_back({node, start_degree * chance / static_cast<float>(degree), degree});
  });
  keep_best_bids(bids_, budget);

  std::size_t count = 0;
  for (const Bid& bid : bids_) {
    const float arriving = bid.priority * static_cast<float>(bid.cost);
    each_in_row(steps_, bid.node, [&](NodeId node, float chance) {
      Paths& cell = cells_[node];
      reached_[count] = node;
      count += cell.shared == 0 ? 1 : 0;
      cell.two += arriving * chance;
      cell.shared += 1;
    });
  }
  reached_count_ = count;
}

void PathCounter::take_third_step(NodeId start, std::uint64_t budget) {
  bids_.resize(reached_count_);
  std::size_t bidders = 0;
  for (const NodeId node : reached()) {
    const std::uint32_t cost = row_size(steps_, node) + kRowCost;
    bids_[bidders] = {node, cells_[node].two / std::sqrt(static_cast<float>(cost)), cost};
    bidders += node != start && cost > kRowCost && cost <= budget ? 1 : 0;
  }
  bids_.resize(bidders);
  keep_best_bids(bids_, budget);

  const auto start_degree = static_cast<float>(row_size(steps_, start));
  std::size_t count = reached_count_;
  total_votes_ = 0;
  for (const Bid& bid : bids_) {
    const Paths from = cells_[bid.node];
    // Likeness is the fourth power of the cosine of the two nodes' sets of neighbours.
    const float squared_cosine =
        from.shared * from.shared / (start_degree * static_cast<float>(bid.cost - kRowCost));
    const float likeness = squared_cosine * squared_cosine;
    total_votes_ += likeness;
    each_in_row(steps_, bid.node, [&](NodeId node, float chance) {
      Paths& cell = cells_[node];
      reached_[count] = node;
      count += cell.chance() == 0 ? 1 : 0;
      cell.three += from.two * chance;
      cell.votes += likeness;
    });
  }
  reached_count_ = count;
}

}  // namespace advgpu::links
