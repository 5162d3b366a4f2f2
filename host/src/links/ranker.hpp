// Turns a pair's signals into the log of its odds of being a link. The ranker is the mean of a few
// small networks, each of which is fitted without one group of the nodes. So a node can also be
// ranked by a network that has never seen it, which gives an honest estimate of the recall.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "advgpu/names.hpp"
#include "host/src/links/signals.hpp"

namespace advgpu::links {

/// A held-out edge, or a pair that is no edge.
struct Example {
  Signals signals;
  NodeId node;
  bool is_link;
  /// The log of how many times likelier the pair was to be sampled as a link than as no link.
  /// The fit adds it to the score, so that the score itself is true of all pairs.
  float sampling_bias;
};

/// One hidden layer. Its first unit is linear, and the others are rectified.
struct RankerNetwork {
  static constexpr std::size_t kUnits = 16;
  using Units = std::array<float, kUnits>;

  std::array<Units, kAllSignals> weights{};
  Units biases{};
  Units outputs{};
};

class Ranker {
 public:
  /// Fixed linear weights, for a graph that is too small to learn from.
  Ranker();
  /// The signals from `signal_count` on are not read.
  Ranker(std::vector<Example> examples, std::size_t signal_count, std::uint64_t seed, int threads);

  std::vector<float> score(std::span<const Signals> pairs) const;
  /// Scores by the one network that was fitted without the examples of `node`.
  std::vector<float> score_unseen(NodeId node, std::span<const Signals> pairs) const;

 private:
  std::size_t signal_count_ = kAllSignals;
  std::vector<RankerNetwork> networks_;
};

}  // namespace advgpu::links
