#include "host/src/plans/pair_sampler.hpp"

#include <algorithm>

namespace advgpu {

PairSampler::PairSampler(ResidentGraph& graph, const PairSampleOptions& options,
                         std::uint32_t negatives, DeviceCursor& cursor)
    : graph_(graph),
      options_(options),
      cursor_(cursor),
      rows_{nullptr,       negatives,    graph.degrees().negatives.data(),
            graph.nodes(), options.seed, cursor.get()} {
  if (options.edges) {
    edge_sources_ = graph.edge_sources().data();
    block_pairs_ = kEdgeDrawsPerNode * graph.degrees().connected;
    return;
  }
  require_valid(options.law);
  require_range("length", options.length, 2, kMaxWalkLength);
  require_range("window", options.window, 1, options.length - 1);
  blocks_ = kernels::ceil_div(graph.nodes(), kBlockVisits / options.length);
  block_walks_ = kernels::ceil_div(graph.nodes(), blocks_);
  block_pairs_ =
      block_walks_ *
      kernels::DrawWalkPairs{.length = options.length, .window = options.window}.pairs_per_walk();
  walks_ = {graph.backend(), std::size_t{block_walks_} * options.length};
}

void PairSampler::seek(kernels::Cursor cursor, std::uint32_t block, std::uint64_t first_pair) {
  cursor.first_walk = std::uint64_t{block} * block_walks_;
  cursor.first_pair = first_pair;
  cursor.pair_order = {
      {options_.seed, kernels::Purpose::pair_order, cursor.epoch}, block, block_pairs_};
  cursor_.set(cursor);
  if (options_.edges || epoch_and_block_at_hand_ == std::pair{cursor.epoch, block}) return;
  kernels::WalkJob job = graph_.epoch_walk_job(options_.law, options_.seed, cursor_.get());
  job.count = block_walks_;
  job.out = {walks_.data(), options_.length};
  graph_.backend().walk(job);
  epoch_and_block_at_hand_ = {cursor.epoch, block};
}

void PairSampler::sample(NodeId* pairs, std::uint64_t count) const {
  kernels::PairRows out = rows_;
  out.pairs = pairs;
  graph_.backend().for_each(
      count, options_.edges
                 ? kernels::ElementOp(
                       kernels::DrawEdgePairs{out, graph_.forward(), edge_sources_, block_pairs_})
                 : kernels::DrawWalkPairs{out, walks_.data(), options_.length, options_.window});
}

}  // namespace advgpu
