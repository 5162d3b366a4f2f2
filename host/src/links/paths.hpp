// Counts the paths of two and three steps from one node. Three steps can reach the whole graph, so
// each step has a budget of edges, which it spends on the paths that matter most.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "advgpu/names.hpp"
#include "host/src/links/matrices.hpp"

namespace advgpu::links {

struct Bid {
  NodeId node;
  float priority;  ///< It is positive.
  std::uint32_t cost;
};

/// Keeps the bids of the highest priority whose costs fit the budget, in their order and in linear
/// time. Priorities within about a tenth of each other count as equal.
void keep_best_bids(std::vector<Bid>& bids, std::uint64_t budget);

/// What leads from the start to one node. The chances are multiplied by the start's degree.
struct alignas(16) Paths {
  float two = 0;     ///< The chance that a walk of two steps ends here.
  float shared = 0;  ///< The number of paths of two steps.
  float three = 0;   ///< The chance that a walk of three steps ends here.
  float votes = 0;   ///< The sum of the likeness to the start of the nodes that lead here.

  float chance() const { return two + three; }
};

/// The workspace of one thread, which has a cell for each node.
class PathCounter {
 public:
  /// Borrows the chances of the steps.
  explicit PathCounter(const SparseMatrix& steps);

  /// Forgets the last start. The time is at most linear in this one's degree.
  void count_from(NodeId start);

  const Paths& to(NodeId node) const { return cells_[node]; }
  std::span<const NodeId> reached() const { return std::span(reached_).first(reached_count_); }
  /// The most votes that a node could have.
  float total_votes() const { return total_votes_; }

 private:
  void take_second_step(NodeId start, std::uint64_t budget);
  void take_third_step(NodeId start, std::uint64_t budget);

  const SparseMatrix& steps_;
  std::vector<Paths> cells_;
  std::vector<NodeId> reached_;
  std::size_t reached_count_ = 0;
  float total_votes_ = 0;
  std::vector<Bid> bids_;
};

}  // namespace advgpu::links
