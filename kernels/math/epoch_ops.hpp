// The bookkeeping that lets an autoencoder's epochs follow one another without the host.
#pragma once

#include <cstdint>

#include "kernels/math/adam.hpp"
#include "kernels/math/graph_ops.hpp"
#include "kernels/math/round_state.hpp"

namespace advgpu::kernels {

struct BeginEpoch {
  RoundState* round_state;
  Adam* adam;
  float rate;
  float rate_drop;  ///< From one epoch to the next.

  ADVGPU_INLINE void operator()(std::uint64_t /*only*/) const {
    const float lowered = rate - rate_drop * static_cast<float>(round_state->epoch);
    *adam = Adam(lowered, ++round_state->epoch);
  }
};

/// For each of an epoch's figures: adds up its partial sums.
struct RecordEpoch {
  const double* sums;
  std::uint32_t parts;
  std::uint32_t figures;
  const RoundState* round_state;  ///< Its epoch counts from 1.
  float* history;

  ADVGPU_INLINE void operator()(std::uint64_t figure) const {
    double sum = 0;
    for (std::uint32_t part = 0; part < parts; ++part) sum += sums[figure * parts + part];
    history[std::uint64_t{round_state->epoch - 1} * figures + figure] = static_cast<float>(sum);
  }
};

/// For each held-out edge: its share of the AUC in percent. A tie with a non-edge counts half.
struct RankEdges {
  const std::uint32_t* edge_scores;
  std::uint64_t edges;
  const std::uint32_t* sorted_scores;  ///< Of the non-edges.
  std::uint64_t non_edges;
  float* shares;

  ADVGPU_INLINE void operator()(std::uint64_t edge) const {
    const std::uint32_t score = edge_scores[edge];
    const std::uint64_t below = lower_bound(sorted_scores, 0, non_edges, score);
    const std::uint64_t through = lower_bound(sorted_scores, below, non_edges, score + 1);
    shares[edge] = 50 * static_cast<float>(below + through) / static_cast<float>(edges * non_edges);
  }
};

/// For each held-out pair. The report's node is the first pair that is an edge of the graph.
struct CheckHeldOut {
  GraphRef graph;
  const Node* ends;
  FaultReport report;

  ADVGPU_INLINE void operator()(std::uint64_t pair) const {
    if (graph.find(graph.row(ends[2 * pair]), ends[2 * pair + 1]) != kNoEdge) report({}, pair);
  }
};

}  // namespace advgpu::kernels
