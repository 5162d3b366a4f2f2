// The public kernels that draw walks, tiles and pairs.
#include <algorithm>

#include "advgpu/option_table.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "advgpu/walks.hpp"
#include "host/src/api/plan_state.hpp"
#include "host/src/plans/pair_sample.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/plans/tile_sample.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {
namespace {

WalkLaw require_valid_law(const WalkLaw& law) {
  check_ranges(SkipGramOptions{.p = law.p, .q = law.q, .restart = law.restart});
  return law;
}

class WalkingState : public Plan::State {
 public:
  WalkingState(Context& context, const WalkOptions& options, const PreparedGraph& graph,
               Reporting reporting)
      : State(context, KernelFamily::samples, 0, reporting),
        graph_(graph.resident(context)),
        law_(require_valid_law(options.law)),
        seed_(options.seed),
        round_state_(backend()) {
    seek(options.epoch, options.first_walk);
  }

  ResidentGraph& graph() const { return graph_; }

  void seek(std::uint32_t epoch, std::uint64_t first_walk) {
    require_range("first_walk", first_walk, 0, std::uint64_t{1} << 48);
    round_state_.set({.epoch = epoch, .first_walk = first_walk});
  }

  void draw_walks(MatrixView<NodeId> walks, MatrixView<const NodeId> starts) const {
    require_range("length", walks.columns, 1, kMaxWalkLength);
    kernels::WalkJob job = graph_.walk_job(law_, seed_, round_state_.get());
    job.count = walks.rows;
    job.out = {in_place("walks", walks, walks.rows, walks.columns),
               static_cast<std::uint32_t>(walks.columns)};
    if (starts.data != nullptr) {
      job.starts = in_place("starts", starts, walks.rows, 1);
      check_nodes(InputFaults::starts, starts, graph_.nodes());
    }
    backend().samples().walk(job);
    pass(walks.rows, job.epoch_walks);
  }

  void draw_tiles(MatrixView<NodeId> tiles) const {
    NodeId* const out = in_place("tiles", tiles, tiles.rows, kTileColumns);
    TileSampler(graph_, law_, kTileWalk, seed_, round_state_.get(), out, tiles.rows).run();
    pass(tiles.rows, graph_.nodes());
  }

 private:
  void pass(std::uint64_t walks, std::uint64_t epoch_walks) const {
    backend().samples().for_each(1, kernels::PassWalks{round_state_.get(), walks, epoch_walks});
  }

  ResidentGraph& graph_;
  WalkLaw law_;
  std::uint64_t seed_;
  ResidentRoundState round_state_;
};

class PairDrawingState : public Plan::State {
 public:
  PairDrawingState(Context& context, const PairSampleOptions& options, const PreparedGraph& graph)
      : State(context, KernelFamily::samples, 0, Reporting::none),
        round_state_(backend()),
        sampler_(graph.resident(context), checked(options), round_state_.get()) {
    seek(options.epoch, options.first_pair);
  }

  const PairSampler& sampler() const { return sampler_; }

  /// A place past the epoch's end lies past the end of its last block.
  void seek(std::uint32_t epoch, std::uint64_t first_pair) const {
    std::uint32_t block = 0;
    for (; block + 1 < sampler_.blocks() && first_pair >= sampler_.block_pairs(); ++block) {
      first_pair -= sampler_.block_pairs();
    }
    sampler_.seek({.epoch = epoch}, block, std::min(first_pair, sampler_.block_pairs()));
  }

  void run(MatrixView<NodeId> pairs) const {
    const std::uint32_t negatives = count_negatives(pairs);
    sampler_.run(in_place("pairs", pairs, pairs.rows, pairs.columns), pairs.rows, negatives);
  }

 private:
  static PairSampleOptions checked(const PairSampleOptions& options) {
    if (!options.edges) require_valid_law(options.law);
    return options;
  }

  ResidentRoundState round_state_;
  PairSampler sampler_;
};

}  // namespace

RandomWalksPlan::RandomWalksPlan(Context& context, const WalkOptions& options,
                                 const PreparedGraph& graph)
    : Plan(make_state<WalkingState>(context, options, graph, Reporting::at_next_wait)) {}

void RandomWalksPlan::seek(std::uint32_t epoch, std::uint64_t first_walk) {
  state<WalkingState>().seek(epoch, first_walk);
}

void RandomWalksPlan::run(MatrixView<NodeId> walks, MatrixView<const NodeId> starts) {
  state<WalkingState>().draw_walks(walks, starts);
}

void random_walks(Context& context, const WalkOptions& options, const PreparedGraph& graph,
                  MatrixView<NodeId> walks, MatrixView<const NodeId> starts) {
  const WalkingState plan(context, options, graph, Reporting::none);
  require_shape("walks", walks, walks.rows, walks.columns);
  Staged<const NodeId> staged_starts;
  if (starts.data != nullptr) {
    require_shape("starts", starts, walks.rows, 1);
    staged_starts = stage_nodes(plan.backend(), "starts", starts, plan.graph().nodes());
  }
  const Staged<NodeId> out(plan.backend(), walks, Contents::discard);
  plan.draw_walks(out.view(), staged_starts.view());
  out.write_back();
}

SampleTilesPlan::SampleTilesPlan(Context& context, const WalkOptions& options,
                                 const PreparedGraph& graph)
    : Plan(make_state<WalkingState>(context, options, graph, Reporting::none)) {
  // The graph makes its table of negatives at the first use, which must not be in a run.
  state<WalkingState>().graph().degrees();
}

void SampleTilesPlan::seek(std::uint32_t epoch, std::uint64_t first_walk) {
  state<WalkingState>().seek(epoch, first_walk);
}

void SampleTilesPlan::run(MatrixView<NodeId> tiles) { state<WalkingState>().draw_tiles(tiles); }

void sample_tiles(Context& context, const WalkOptions& options, const PreparedGraph& graph,
                  MatrixView<NodeId> tiles) {
  require_shape("tiles", tiles, tiles.rows, kTileColumns);
  SampleTilesPlan plan(context, options, graph);
  const Staged<NodeId> out(context.backend(), tiles, Contents::discard);
  plan.run(out.view());
  out.write_back();
}

SamplePairsPlan::SamplePairsPlan(Context& context, const PairSampleOptions& options,
                                 const PreparedGraph& graph)
    : Plan(make_state<PairDrawingState>(context, options, graph)) {}

std::uint64_t SamplePairsPlan::epoch_runs(std::size_t rows) const {
  require_range("rows", rows, 1, std::size_t{1} << 48);
  const PairSampler& sampler = state<PairDrawingState>().sampler();
  return sampler.blocks() * kernels::ceil_div(sampler.block_pairs(), rows);
}

void SamplePairsPlan::seek(std::uint32_t epoch, std::uint64_t first_pair) {
  state<PairDrawingState>().seek(epoch, first_pair);
}

void SamplePairsPlan::run(MatrixView<NodeId> pairs) { state<PairDrawingState>().run(pairs); }

// A run of the plan stops at a block's end, so this takes one for each block that it spans.
std::uint64_t sample_pairs(Context& context, const PairSampleOptions& options,
                           const PreparedGraph& graph, MatrixView<NodeId> pairs) {
  count_negatives(pairs);
  const PairDrawingState plan(context, options, graph);
  const Staged<NodeId> out(plan.backend(), pairs, Contents::discard);
  const std::uint64_t block_pairs = plan.sampler().block_pairs();
  const std::uint64_t epoch_pairs = plan.sampler().blocks() * block_pairs;
  MatrixView<NodeId> piece = out.view();
  for (std::uint64_t done = 0; done < pairs.rows; done += piece.rows) {
    const std::uint64_t number = options.first_pair + done;
    const bool in_last_block = number >= epoch_pairs - block_pairs;
    piece.data = out.data() + done * pairs.columns;
    piece.rows = pairs.rows - done;
    if (!in_last_block) piece.rows = std::min(piece.rows, block_pairs - number % block_pairs);
    plan.run(piece);
  }
  out.write_back();
  return epoch_pairs;
}

}  // namespace advgpu
