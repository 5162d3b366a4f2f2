// One random walk, a step at a time.
#pragma once

#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/node2vec.hpp"
#include "kernels/math/round_state.hpp"
#include "kernels/math/shuffle.hpp"

namespace advgpu::kernels {

/// Where walks lie in memory. A walk is cut into `pieces` rows of up to `piece_length` nodes.
struct WalkLayout {
  Node* nodes = nullptr;
  std::uint32_t length = 0;
  std::uint32_t piece_length = length;
  std::uint32_t pieces = 1;
  std::uint64_t pitch = length;

  ADVGPU_INLINE Node& at(std::uint64_t walk, std::uint32_t position) const {
    if (pieces == 1) return nodes[walk * pitch + position];
    return nodes[(walk * pieces + position / piece_length) * pitch + position % piece_length];
  }
};

/// Takes the walks of the round's epoch, from the round's first walk on.
struct WalkJob {
  GraphRef graph;
  GraphRef reverse;  ///< If it has nodes, every other walk follows it.
  Node2vecLaw node2vec;
  float restart = 0;
  std::uint64_t seed = 0;
  const RoundState* round_state = nullptr;
  std::uint64_t count = 0;
  std::uint64_t epoch_walks = 0;  ///< Walks from this number on are masked.
  const Node* starts = nullptr;   ///< `count` of them. If null, walk i starts at i modulo N,
  bool shuffled = false;          ///< after a shuffle of the epoch's numbers.
  WalkLayout out;
};

/// `kSecondOrder` leaves node2vec's registers out of the walks that do not need them.
template <bool kSecondOrder>
class Walker {
 public:
  Walker() = default;

  ADVGPU_INLINE Walker(const WalkJob& job, std::uint64_t index) {
    const std::uint32_t epoch = job.round_state->epoch;
    std::uint64_t number = job.round_state->first_walk + index;
    if (index >= job.count || number >= job.epoch_walks) return;
    random_ = RandomStream({job.seed, Purpose::walk, epoch}, number);
    if (job.shuffled) {
      number = Shuffle({job.seed, Purpose::start_order, epoch}, 0, job.epoch_walks)(number);
    }
    start_ =
        job.starts != nullptr ? job.starts[index] : static_cast<Node>(number % job.graph.nodes);
    if (start_ >= job.graph.nodes) start_ = kMasked;
    reversed_ = job.reverse.nodes != 0 && (start_ + epoch) % 2 == 1;
    node_ = start_;
  }

  /// kMasked once the walk has met a dead end.
  ADVGPU_INLINE Node node() const { return node_; }

  /// The first half of a step. It names what step() will read, so the CPU can fetch that early.
  ADVGPU_INLINE void prepare(const WalkJob& job) {
    if (node_ == kMasked) return;
    row_ = graph_of(job).row(node_);
    pick_candidate(job);
  }

  ADVGPU_INLINE void step(const WalkJob& job) {
    if (!step_unless_biased(job)) move(job, biased_step(job).draw(bits_, random_));
  }

  // The parts of those two follow, for the CPU, which takes node2vec's attempts in stages.

  /// Draws the bits of a candidate(), and names what that will read.
  ADVGPU_INLINE void pick_candidate(const WalkJob& job) {
    const GraphRef& graph = graph_of(job);
    bits_ = random_.bits();
    const std::uint64_t edge = row_.begin + scale_bits(bits_, row_.degree);
    prefetch(graph.neighbors + edge);
    if (graph.alias != nullptr) prefetch(graph.alias + edge);
  }

  ADVGPU_INLINE std::uint64_t candidate(const WalkJob& job) const {
    return graph_of(job).draw_edge(row_, bits_);
  }

  /// Returns false, and stays where it is, if node2vec's law must choose the next node.
  ADVGPU_INLINE bool step_unless_biased(const WalkJob& job) {
    if (node_ == kMasked) return true;
    if (job.restart > 0 && random_.unit() < job.restart) {
      node_ = start_;
      previous_ = kMasked;
      return true;
    }
    if (kSecondOrder && previous_ != kMasked && row_.degree > 1) return false;
    move(job, row_.degree > 0 ? graph_of(job).neighbors[candidate(job)] : kMasked);
    return true;
  }

  ADVGPU_INLINE Node2vecStep biased_step(const WalkJob& job) const {
    return {graph_of(job), job.node2vec, previous_, previous_row_, node_, row_};
  }

  ADVGPU_INLINE void move(const WalkJob& job, Node next) {
    previous_ = node_;
    previous_row_ = row_;
    node_ = next;
    if (next != kMasked) prefetch(graph_of(job).offsets + next);
  }

  ADVGPU_INLINE const GraphRef& graph_of(const WalkJob& job) const {
    return reversed_ ? job.reverse : job.graph;
  }

  ADVGPU_INLINE RandomStream& random() { return random_; }
  ADVGPU_INLINE Node previous() const { return previous_; }
  ADVGPU_INLINE Row row() const { return row_; }
  ADVGPU_INLINE Row previous_row() const { return previous_row_; }

 private:
  RandomStream random_;
  std::uint64_t bits_ = 0;
  Node start_ = kMasked;
  Node node_ = kMasked;
  Node previous_ = kMasked;
  Row row_;
  Row previous_row_;
  bool reversed_ = false;
};

}  // namespace advgpu::kernels
