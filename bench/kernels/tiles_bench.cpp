// The fused step and its sort apart, and the public calls around them. W = 5, K = 1 and M = 24.
#include <fmt/format.h>

#include <fstream>

#include "advgpu/tiles.hpp"
#include "bench/kernels/epochs.hpp"
#include "host/src/plans/round_state.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::bench {
namespace {

/// Some steps' tiles from the large graph, with the default batch, and tables for them.
struct TileInputs {
  TileInputs(Run& run, std::uint32_t dim, std::uint32_t steps)
      : shape(shape_of(large_graph(run.device()), dim)),
        round{shape, std::clamp(shape.nodes / 256, 1U, 4096U), steps},
        tiles(run, round.tiles(), kTileColumns),
        targets(random_rows(run, shape, 1)),
        contexts(random_rows(run, shape, 2)),
        target_squares(run, shape.nodes, 1),
        context_squares(run, shape.nodes, 1) {
    sample_tiles(run.context(), {}, PreparedGraph(run.context(), large_graph(run.device())),
                 tiles.view);
  }

  Cost cost() const { return tile_cost(whole_tiles(tiles.buffer.to_host()), shape.dim); }

  kernels::TableShape shape;
  kernels::TileRound round;
  Resident<NodeId> tiles;
  Resident<float> targets;
  Resident<float> contexts;
  Resident<float> target_squares;
  Resident<float> context_squares;
};

void time_tile_engine(Run& run, std::uint32_t dim, float lambda, bool sort_only) {
  kernels::Backend& backend = run.backend();
  const TileInputs in(run, dim, 32);
  const ResidentRoundState round_state(backend,
                                       kernels::RoundState{.radius = 0.15F, .lambda = lambda});
  auto losses = kernels::Buffer<kernels::LossSum>::filled(backend, 1);
  const auto engine = backend.tiles().engine(backend, in.round);
  const auto sort = backend.record([&] { engine->plan(in.tiles.view.data); });
  sort();
  const auto steps = backend.record([&] {
    engine->run({.shape = in.shape,
                 .tables = {in.targets.view.data, in.contexts.view.data},
                 .round_state = round_state.get(),
                 .outputs = {in.targets.view.data, in.contexts.view.data},
                 .squares = {in.target_squares.view.data, in.context_squares.view.data},
                 .rate = 0.02F,
                 .losses = losses.data(),
                 .measured_tiles = 1});
  });
  const auto loss_of_steps = [&] {
    losses.fill();
    steps();
    return losses.to_host()[0].clean;
  };
  const float before = loss_of_steps();
  check_result(loss_of_steps() < before, "the loss did not fall");
  const auto slots = static_cast<double>(in.round.slots());
  sort_only ? run.time({slots, "slots", 16 * slots}, sort) : run.time(in.cost(), steps);

  run.note("nodes", in.shape.nodes);
  run.note("batch", in.round.step_tiles);
  if (const std::string path = setting("TILES"); !path.empty()) {
    const std::vector<NodeId> nodes = in.tiles.buffer.to_host();
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(nodes.data()), std::ssize(nodes) * 4);
  }
}

/// With its checks, sort and workspace. The same tiles come again, so some rows stay in the cache.
void time_tile_call(Run& run, bool gradients_only) {
  const TileInputs in(run, 128, 8);
  const auto step = [&] {
    return tile_step(run.context(), {}, 0.02F, in.tiles.view, {in.targets.view, in.contexts.view},
                     {in.target_squares.view, in.context_squares.view});
  };
  const double before = step().clean;
  check_result(step().clean < before, "the loss did not fall");
  if (!gradients_only) return run.time(in.cost(), step);

  const Resident<float> on_targets(run, in.shape.nodes, in.shape.dim);
  const Resident<float> on_contexts(run, in.shape.nodes, in.shape.dim);
  const auto gradients = [&] {
    return tile_gradients(run.context(), {}, in.tiles.view, {in.targets.view, in.contexts.view},
                          {on_targets.view, on_contexts.view});
  };
  const double loss = gradients().clean;
  check_result(loss == step().clean, "the gradients' loss is not the step's");
  run.time(in.cost(), gradients);
}

const Benchmarks kTiles([](const Suite& suite) {
  for (const std::uint32_t dim : {32, 128, 256}) {
    suite.add("tile_steps", fmt::format("dim:{}/advt", dim),
              [=](Run& run) { time_tile_engine(run, dim, 1, false); });
  }
  suite.add("tile_steps", "dim:128/none", [](Run& run) { time_tile_engine(run, 128, 0, false); });
  suite.add("tile_sort", [](Run& run) { time_tile_engine(run, 32, 1, true); });
  suite.add("tile_step", [](Run& run) { time_tile_call(run, false); });
  suite.add("tile_gradients", [](Run& run) { time_tile_call(run, true); });
});

}  // namespace
}  // namespace advgpu::bench
