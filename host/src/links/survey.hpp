// The graph as one node sees it: its candidates for new links, and the signals of any pair.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/links/embeddings.hpp"
#include "host/src/links/paths.hpp"
#include "host/src/links/signals.hpp"

namespace advgpu::links {

/// Everything that signals are measured from. It is all borrowed.
struct Evidence {
  const Topology& topology;
  const Embeddings& embeddings;
  const Content* content;  ///< Null without features.

  /// The signals from this one on are all 0.
  std::size_t signal_count() const {
    if (content != nullptr) return kAllSignals;
    return topology.directed ? kDirectedSignals : kCommonSignals;
  }
};

/// The workspace of one thread. What a call returns lasts until the same call is made again.
class Survey {
 public:
  explicit Survey(const Evidence& evidence);

  /// The other calls speak of this node.
  void visit(NodeId node);

  /// The nodes worth scoring for a list of k: the best by paths, by vectors and by degree. There
  /// are at least k if so many new links are possible. Call it once in a visit.
  std::span<const NodeId> find_candidates(std::uint32_t k);

  std::span<const Signals> measure(std::span<const NodeId> others);

  /// Whether the link is possible and new.
  bool is_open(NodeId other) const {
    return (marks_[other] & kLinked) == 0 && evidence_.topology.can_link(node_, other);
  }
  bool is_candidate(NodeId other) const { return (marks_[other] & kCandidate) != 0; }
  float path_chance(NodeId other) const { return paths_.to(other).chance(); }
  /// The walks that the budget left out would add about this much to a node's path_chance() for
  /// each of its edges, since long walks end at nodes in proportion to their degrees.
  float uncounted_chance() const;

 private:
  enum Mark : std::uint8_t { kNeighbor = 1, kLinked = 2, kCandidate = 4 };

  /// One feature's weight in the node's row, and its mean and largest in the neighbours' rows.
  struct Word {
    float own = 0;
    float mean = 0;
    float heaviest = 0;
  };

  void propose(NodeId other);
  void propose_by_paths(const PathCounter& paths, std::size_t count);
  template <typename Visit>
  void each_word(const Visit& visit);
  void measure_structure(std::span<const NodeId> others);
  void measure_vectors(std::span<const NodeId> others);
  void measure_directions(const PathCounter& forward, std::span<const NodeId> others);
  void measure_content(std::span<const NodeId> others);

  Evidence evidence_;
  NodeId node_ = 0;
  PathCounter paths_;
  std::optional<PathCounter> forward_paths_;
  std::vector<std::uint8_t> marks_;
  std::vector<Word> words_;
  std::vector<Bid> bids_;
  std::vector<NodeId> candidates_;
  std::vector<Signals> signals_;
};

/// A survey takes time in proportion to the graph to make, so idle ones are kept for later calls.
class Surveys {
 public:
  Surveys(const Evidence& evidence, int threads) : evidence_(evidence), threads_(threads) {}

  const Evidence& evidence() const { return evidence_; }

  /// Calls `work(survey, index)` for each index below `count`, in parallel.
  template <typename Work>
  void for_each(std::size_t count, const Work& work) const {
    constexpr std::size_t kGrain = 32;
    parallel_ranges(count, kGrain, threads_, [&](std::size_t begin, std::size_t end) {
      std::unique_ptr<Survey> survey = take();
      for (std::size_t index = begin; index < end; ++index) work(*survey, index);
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(survey));
    });
  }

 private:
  std::unique_ptr<Survey> take() const;

  Evidence evidence_;
  int threads_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Survey>> idle_;
};

}  // namespace advgpu::links
