#include "host/src/plans/pair_sample.hpp"

namespace advgpu {

PairSampler::PairSampler(ResidentGraph& graph, const PairSampleOptions& options,
                         std::uint32_t negatives, ResidentRoundState& round_state)
    : graph_(graph),
      options_(options),
      round_state_(round_state),
      rows_{nullptr,       negatives,    graph.degrees().negatives.data(),
            graph.nodes(), options.seed, round_state.get()} {
  if (options.edges) {
    edge_sources_ = graph.edge_sources().data();
    block_pairs_ = kEdgeDrawsPerNode * graph.degrees().connected;
    return;
  }
  require_range("length", options.length, 2, kMaxWalkLength);
  require_range("window", options.window, 1, options.length - 1);
  blocks_ = kernels::ceil_div(graph.nodes(), kBlockVisits / options.length);
  block_walks_ = kernels::ceil_div(graph.nodes(), blocks_);
  block_pairs_ =
      block_walks_ *
      kernels::DrawWalkPairs{.length = options.length, .window = options.window}.pairs_per_walk();
  walks_ = {graph.arena(), std::size_t{block_walks_} * options.length};
}

void PairSampler::seek(kernels::RoundState round_state, std::uint32_t block,
                       std::uint64_t first_pair) {
  round_state.first_walk = std::uint64_t{block} * block_walks_;
  round_state.first_pair = first_pair;
  round_state.pair_order = {
      {options_.seed, kernels::Purpose::pair_order, round_state.epoch}, block, block_pairs_};
  round_state_.set(round_state);
  if (options_.edges || epoch_and_block_at_hand_ == std::pair{round_state.epoch, block}) return;
  kernels::WalkJob job = graph_.epoch_walk_job(options_.law, options_.seed, round_state_.get());
  job.count = block_walks_;
  job.out = {walks_.data(), options_.length};
  graph_.backend().samples().walk(job);
  epoch_and_block_at_hand_ = {round_state.epoch, block};
}

void PairSampler::run(NodeId* pairs, std::uint64_t count) const {
  kernels::PairRows out = rows_;
  out.pairs = pairs;
  graph_.backend().samples().for_each(
      count, options_.edges
                 ? kernels::SampleOp(
                       kernels::DrawEdgePairs{out, graph_.forward(), edge_sources_, block_pairs_})
                 : kernels::DrawWalkPairs{out, walks_.data(), options_.length, options_.window});
}

}  // namespace advgpu
