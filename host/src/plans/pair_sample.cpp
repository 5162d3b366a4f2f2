#include "host/src/plans/pair_sample.hpp"

namespace advgpu {

PairSampler::PairSampler(ResidentGraph& graph, const PairSampleOptions& options,
                         kernels::RoundState* round_state)
    : graph_(graph),
      round_state_(round_state),
      window_(options.window),
      rows_{nullptr, 0, graph.degrees().negatives.data(), graph.nodes(), options.seed, round_state},
      blocks_{.seed = options.seed} {
  if (options.edges) {
    edge_sources_ = graph.edge_sources().data();
    blocks_.pairs = kEdgeDrawsPerNode * graph.degrees().connected;
    return;
  }
  require_range("length", options.length, 2, kMaxWalkLength);
  require_range("window", options.window, 1, options.length - 1);
  blocks_.count = kernels::ceil_div(graph.nodes(), kBlockVisits / options.length);
  blocks_.walks = kernels::ceil_div(graph.nodes(), blocks_.count);
  blocks_.pairs =
      blocks_.walks *
      kernels::DrawWalkPairs{.length = options.length, .window = options.window}.pairs_per_walk();
  walks_ = {graph.arena(), std::size_t{blocks_.walks} * options.length};
  walk_job_ = graph.epoch_walk_job(options.law, options.seed, round_state);
  walk_job_.count = blocks_.walks;
  walk_job_.out = {walks_.data(), options.length};
}

void PairSampler::seek(kernels::RoundState round_state, std::uint32_t block,
                       std::uint64_t first_pair) const {
  round_state.first_pair = first_pair;
  blocks_.enter(round_state, block);
  graph_.backend().samples().for_each(1, kernels::SeekPairs{round_state_, round_state});
}

void PairSampler::run(NodeId* pairs, std::uint64_t count, std::uint32_t negatives) const {
  kernels::SampleKernels& samples = graph_.backend().samples();
  kernels::PairRows out = rows_;
  out.pairs = pairs;
  out.negatives = negatives;
  if (edge_sources_ != nullptr) {
    samples.for_each(count,
                     kernels::DrawEdgePairs{out, graph_.forward(), edge_sources_, blocks_.pairs});
  } else {
    samples.walk(walk_job_);
    samples.for_each(count,
                     kernels::DrawWalkPairs{out, walks_.data(), walk_job_.out.length, window_});
  }
  samples.for_each(1, kernels::PassPairs{round_state_, blocks_, count});
}

}  // namespace advgpu
