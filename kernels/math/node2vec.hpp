// The second-order step of node2vec and node2vec+, exact and with no table for each edge.
//
// A neighbour is "near" if it is the previous node or one of that node's neighbours, and "far" if
// not. Three samplers of the same law take turns, each for a bounded time: plain rejection, which
// nearly always ends it; an exact sum over the near nodes with rejection for the far ones, which
// handles extreme p and q at hubs; and a scan of the whole row.
#pragma once

#include <cstdint>

#include "kernels/math/csr.hpp"

namespace advgpu::kernels {

struct Node2vecLaw {
  float return_bias = 1;  ///< 1/p
  float far_bias = 1;     ///< 1/q
  bool plus = false;      ///< node2vec+, where an edge below its node's mean weight is "loose".

  ADVGPU_INLINE bool is_uniform() const { return return_bias == 1 && far_bias == 1; }
};

class Node2vecStep {
 public:
  ADVGPU_INLINE Node2vecStep(const GraphRef& graph, Node2vecLaw law, Node previous,
                             Row previous_row, Node current, Row row)
      : graph_(graph),
        law_(law),
        previous_(previous),
        previous_row_(previous_row),
        current_(current),
        row_(row) {}

  /// `bits` picks the first candidate.
  ADVGPU_INLINE Node draw(std::uint64_t bits, RandomStream& random) const {
    const Node next = draw_by_rejection(bits, random);
    return next != kMasked ? next : draw_after_rejections(random);
  }

  // The stages of draw() follow, for the CPU, which searches the rows of many walks at once.

  static constexpr int kTries = 24;

  /// Whether envelope() needs the edge that leads back to the previous node.
  ADVGPU_INLINE bool needs_way_back() const { return has_strip() && !returns_at_weight_one(); }

  /// An attempt draws its height from below this. What a high return bias has above the ceiling is
  /// a strip of its own, so it rejects nothing.
  ADVGPU_INLINE double envelope(std::uint64_t way_back) const {
    if (!has_strip()) return ceiling();
    return ceiling() + (law_.return_bias - ceiling()) * return_weight(way_back) / strength();
  }

  /// Whether the walk returns, with no candidate drawn.
  ADVGPU_INLINE bool is_in_strip(double height) const { return height >= ceiling(); }

  /// Whether accepts() needs the edge from the previous node to `next`. If not, kNoEdge will do.
  ADVGPU_INLINE bool needs_link(double height, Node next) const {
    return next != previous_ && height >= floor();
  }

  ADVGPU_INLINE bool accepts(double height, std::uint64_t edge, std::uint64_t link) const {
    return height < (graph_.neighbors[edge] == previous_ ? law_.return_bias : bias(edge, link));
  }

  ADVGPU_INLINE Node draw_after_rejections(RandomStream& random) const {
    const Node next = draw_near_or_far(random);
    return next != kMasked ? next : draw_by_scan(random);
  }

 private:
  ADVGPU_INLINE double floor() const { return lesser(1.0F, law_.far_bias); }
  ADVGPU_INLINE double ceiling() const { return greater(1.0F, law_.far_bias); }
  ADVGPU_INLINE bool has_strip() const { return law_.return_bias > ceiling(); }

  /// The factor on `edge`, given the edge `link` from the previous node to its end.
  ADVGPU_INLINE float bias(std::uint64_t edge, std::uint64_t link) const {
    if (!law_.plus) return link == kNoEdge ? law_.far_bias : 1.0F;
    const float tightness =
        link == kNoEdge ? 0 : graph_.weight(link) / graph_.mean_weight(graph_.neighbors[edge]);
    if (tightness >= 1) return 1;
    if (graph_.weight(edge) < graph_.mean_weight(current_)) return lesser(1.0F, law_.far_bias);
    return law_.far_bias + (1 - law_.far_bias) * tightness;
  }

  ADVGPU_INLINE float bias(std::uint64_t edge) const {
    const Node next = graph_.neighbors[edge];
    return next == previous_ ? law_.return_bias : bias(edge, graph_.find(previous_row_, next));
  }

  ADVGPU_INLINE bool returns_at_weight_one() const {
    return !graph_.directed && graph_.weights == nullptr;
  }

  ADVGPU_INLINE std::uint64_t find_way_back() const {
    return returns_at_weight_one() ? kNoEdge : graph_.find(row_, previous_);
  }

  ADVGPU_INLINE double return_weight(std::uint64_t way_back) const {
    if (returns_at_weight_one()) return 1;
    return way_back == kNoEdge ? 0 : graph_.weight(way_back);
  }

  ADVGPU_INLINE double strength() const {
    return static_cast<double>(graph_.mean_weight(current_)) * row_.degree;
  }

  ADVGPU_INLINE Node draw_by_rejection(std::uint64_t bits, RandomStream& random) const {
    const double top = envelope(needs_way_back() ? find_way_back() : kNoEdge);
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const double height = random.unit() * top;
      if (is_in_strip(height)) return previous_;
      const std::uint64_t edge = graph_.draw_edge(row_, attempt == 0 ? bits : random.bits());
      const Node next = graph_.neighbors[edge];
      if ((height < floor() && next != previous_) || height < bias(edge)) return next;
    }
    return kMasked;
  }

  /// Sums the near nodes' masses. It stops, and sets `chosen`, where the sum passes `limit`.
  ADVGPU_INLINE double sum_near(double limit, Node& chosen) const {
    double mass = return_weight(find_way_back()) * law_.return_bias;
    chosen = previous_;
    if (mass > limit) return mass;
    for_common_neighbors(graph_.neighbors, row_, graph_.neighbors, previous_row_,
                         [&](std::uint64_t edge, std::uint64_t link) {
                           chosen = graph_.neighbors[edge];
                           mass += static_cast<double>(graph_.weight(edge)) * bias(edge, link);
                           return mass > limit;
                         });
    return mass;
  }

  ADVGPU_INLINE Node draw_near_or_far(RandomStream& random) const {
    Node next = kMasked;
    const double near_mass = sum_near(kEndless, next);
    const double far_envelope = strength() * law_.far_bias;
    for (int attempt = 0; attempt < kTries; ++attempt) {
      const double point = random.unit() * (near_mass + far_envelope);
      if (point < near_mass) {
        sum_near(point, next);
        return next;
      }
      const std::uint64_t edge = graph_.draw_edge(row_, random.bits());
      next = graph_.neighbors[edge];
      const bool far = next != previous_ && graph_.find(previous_row_, next) == kNoEdge;
      if (far && random.unit() * law_.far_bias < bias(edge, kNoEdge)) return next;
    }
    return kMasked;
  }

  ADVGPU_INLINE Node draw_by_scan(RandomStream& random) const {
    double total = 0;
    for (std::uint64_t edge = row_.begin; edge < row_.end(); ++edge) total += mass(edge);
    double point = random.unit() * total;
    std::uint64_t edge = row_.begin;
    for (; edge + 1 < row_.end(); ++edge) {
      point -= mass(edge);
      if (point < 0) break;
    }
    return graph_.neighbors[edge];
  }

  ADVGPU_INLINE double mass(std::uint64_t edge) const {
    return static_cast<double>(graph_.weight(edge)) * bias(edge);
  }

  static constexpr double kEndless = 1e300;

  const GraphRef& graph_;
  Node2vecLaw law_;
  Node previous_;
  Row previous_row_;
  Node current_;
  Row row_;
};

}  // namespace advgpu::kernels
