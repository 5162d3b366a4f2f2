// A step is two dependent cache misses, so each thread takes turns among several walks.
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/row_searches.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/math/walk.hpp"

namespace advgpu::kernels::cpu {
namespace {

constexpr std::uint64_t kInterleaved = 32;

void walk_group(const WalkJob& job, std::uint64_t first) {
  const std::uint64_t count = std::min(kInterleaved, job.count - first);
  std::array<Walker<false>, kInterleaved> walkers;
  for (std::uint64_t i = 0; i < count; ++i) walkers[i] = Walker<false>(job, first + i);
  for (std::uint32_t position = 0; position < job.out.length; ++position) {
    if (position > 0) {
      for (std::uint64_t i = 0; i < count; ++i) walkers[i].prepare(job);
      for (std::uint64_t i = 0; i < count; ++i) walkers[i].step(job);
    }
    for (std::uint64_t i = 0; i < count; ++i) job.out.at(first + i, position) = walkers[i].node();
  }
}

/// Takes node2vec's walks, with the draws of Node2vecStep::draw(). In each turn every walk makes
/// one attempt, stage by stage, so a walk that is rejected falls behind and holds up no other.
class BiasedWalks {
 public:
  static constexpr std::size_t kLanes = 128;

  BiasedWalks(const WalkJob& job, std::uint64_t begin, std::uint64_t end)
      : job_(job), next_walk_(begin), end_(end) {
    for (Lane& lane : lanes_) {  // Each is at the end of a walk, so record() gives it a new one.
      lane.position = job.out.length;
      arrived_.add(lane);
    }
  }

  void run() {
    while (!arrived_.lanes().empty() || !trying_.lanes().empty()) {
      begin_steps();
      draw_heights();
      find_links();
      judge();
    }
  }

 private:
  struct Lane {
    Walker<true> walker;
    std::uint64_t walk = 0;
    std::uint32_t position = 0;  ///< Where the next node that it reaches is written.
    int attempts = 0;
    double envelope = 0;
    double height = 0;
    std::uint64_t edge = kNoEdge;  ///< To the candidate.
    std::uint64_t link = kNoEdge;  ///< From the previous node to the candidate.
    /// The edge back to the previous node, or the same undirected edge as seen from there.
    std::uint64_t way_back = kNoEdge;
  };

  /// A list of lanes. Adding needs no branch, since half of such branches would be mispredicted.
  class Stage {
   public:
    void add(Lane& lane, bool wanted = true) {
      lanes_[count_] = &lane;
      count_ += wanted ? 1 : 0;
    }
    std::span<Lane* const> lanes() const { return {lanes_.data(), count_}; }
    /// Empties the stage. While the caller reads the result, it may put each lane back.
    std::span<Lane* const> take() { return {lanes_.data(), std::exchange(count_, 0)}; }

   private:
    std::array<Lane*, kLanes + 1> lanes_;
    std::uint32_t count_ = 0;
  };

  /// Writes the lane's node, and starts a new walk if that was the last. Returns false if none is
  /// left.
  bool record(Lane& lane) {
    while (true) {
      if (lane.position < job_.out.length)
        job_.out.at(lane.walk, lane.position) = lane.walker.node();
      if (++lane.position < job_.out.length) return true;
      if (next_walk_ == end_) return false;
      lane = {.walker = {job_, next_walk_}, .walk = next_walk_};
      ++next_walk_;
    }
  }

  void begin_steps() {
    Stage prepared;
    for (Lane* const lane : arrived_.take()) {
      if (!record(*lane)) continue;
      lane->walker.prepare(job_);
      prepared.add(*lane);
    }
    Stage biased;
    for (Lane* const lane : prepared.lanes()) {
      Walker<true>& walker = lane->walker;
      if (walker.step_unless_biased(job_)) {
        lane->way_back = kNoEdge;
        arrived_.add(*lane);
        continue;
      }
      const GraphRef& graph = walker.graph_of(job_);
      if (graph.mean_weights != nullptr) prefetch(graph.mean_weights + walker.node());
      if (walker.biased_step(job_).needs_way_back()) {
        searches_.add_if(graph.directed || lane->way_back == kNoEdge, graph, walker.row(),
                         walker.previous(), &lane->way_back);
      }
      biased.add(*lane);
    }
    searches_.run();
    for (Lane* const lane : biased.lanes()) {
      lane->envelope = lane->walker.biased_step(job_).envelope(lane->way_back);
      lane->attempts = 0;
      trying_.add(*lane);
    }
  }

  void draw_heights() {
    for (Lane* const lane : trying_.take()) {
      Walker<true>& walker = lane->walker;
      if (lane->attempts == Node2vecStep::kTries) {
        arrive(*lane, walker.biased_step(job_).draw_after_rejections(walker.random()), kNoEdge);
        continue;
      }
      lane->height = walker.random().unit() * lane->envelope;
      if (walker.biased_step(job_).is_in_strip(lane->height)) {
        arrive(*lane, walker.previous(), lane->way_back);
        continue;
      }
      if (lane->attempts++ > 0) walker.pick_candidate(job_);
      trying_.add(*lane);
    }
  }

  void find_links() {
    for (Lane* const lane : trying_.lanes()) {
      const GraphRef& graph = lane->walker.graph_of(job_);
      lane->edge = lane->walker.candidate(job_);
      if (graph.weights == nullptr) continue;
      prefetch(graph.neighbors + lane->edge);
      prefetch(graph.weights + lane->edge);
    }
    for (Lane* const lane : trying_.lanes()) {
      const Walker<true>& walker = lane->walker;
      const GraphRef& graph = walker.graph_of(job_);
      const Node next = graph.neighbors[lane->edge];
      lane->link = kNoEdge;
      searches_.add_if(walker.biased_step(job_).needs_link(lane->height, next), graph,
                       walker.previous_row(), next, &lane->link);
    }
    searches_.run();
  }

  void judge() {
    Stage accepted;
    for (Lane* const lane : trying_.take()) {
      const Node2vecStep step = lane->walker.biased_step(job_);
      const bool accepts = step.accepts(lane->height, lane->edge, lane->link);
      accepted.add(*lane, accepts);
      trying_.add(*lane, !accepts);
    }
    for (Lane* const lane : accepted.lanes()) {
      arrive(*lane, lane->walker.graph_of(job_).neighbors[lane->edge], lane->edge);
    }
  }

  void arrive(Lane& lane, Node next, std::uint64_t by_edge) {
    lane.walker.move(job_, next);
    lane.way_back = by_edge;
    arrived_.add(lane);
  }

  const WalkJob& job_;
  std::uint64_t next_walk_;
  std::uint64_t end_;
  std::array<Lane, kLanes> lanes_;
  Stage arrived_;  ///< These have just taken a step.
  Stage trying_;   ///< These are within one.
  RowSearches<kLanes> searches_;
};

}  // namespace

void walk(const WalkJob& job, int threads) {
  if (job.round_state->walks_at_hand) return;
  if (!job.node2vec.is_uniform()) {
    return share_ranges(job.count, 4 * BiasedWalks::kLanes, threads,
                        [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                          BiasedWalks(job, begin, end).run();
                        });
  }
  share_ranges(job.count, 2 * kInterleaved, threads,
               [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                 for (std::uint64_t first = begin; first < end; first += kInterleaved)
                   walk_group(job, first);
               });
}

}  // namespace advgpu::kernels::cpu
