#include "advgpu/tiles.hpp"

#include "host/src/api/distinct_views.hpp"
#include "host/src/api/walk_round.hpp"
#include "host/src/plans/losses.hpp"
#include "host/src/plans/tile_sample.hpp"
#include "host/src/plans/tile_step.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {
namespace {

static_assert(kTileWalk == kernels::kTileWalk && kTileColumns == kernels::kTileSlots);

/// `step` has its tables and outputs.
Loss run_tiles(kernels::Backend& backend, const TileLossOptions& options,
               MatrixView<const NodeId> tiles, kernels::TileStep step) {
  require_range("window", options.window, 1, kTileWalk - 1);
  require_range("negatives", options.negatives, 1, kMaxNegatives);
  require_range("radius", options.radius, 0, 1);
  require_range("lambda", options.lambda, 0, kMaxLambda);
  require_range("the number of tiles", tiles.rows, 0, std::size_t{1} << 24);
  require_shape("tiles", tiles, tiles.rows, kTileColumns);
  if (tiles.rows == 0) return {};
  const Staged<const NodeId> staged = stage_nodes(backend, "tiles", tiles, step.shape.nodes);

  const auto losses = kernels::Buffer<kernels::LossSum>::filled(backend, tiles.rows);
  TileStepper plan(backend, {step.shape, static_cast<std::uint32_t>(tiles.rows), 1},
                   {static_cast<int>(options.window), static_cast<float>(options.negatives)},
                   losses);
  plan.round_state().set({.radius = options.radius, .lambda = options.lambda});
  plan.sort(staged.data());
  plan.run(step);
  return total_loss(losses);
}

}  // namespace

void sample_tiles(Context& context, const WalkOptions& options, const PreparedGraph& graph,
                  MatrixView<NodeId> tiles) {
  require_shape("tiles", tiles, tiles.rows, kTileColumns);
  kernels::Backend& backend = context.backend_for(KernelFamily::samples);
  const ResidentRoundState round_state(backend, walk_round(options));
  const Staged<NodeId> out(backend, tiles, Contents::discard);
  TileSampler(graph.resident(context), options.law, kTileWalk, options.seed, round_state.get(),
              out.data(), tiles.rows)
      .run();
  out.write_back();
}

Loss tile_gradients(Context& context, const TileLossOptions& options,
                    MatrixView<const NodeId> tiles, Tables<const float> tables,
                    Tables<float> gradients) {
  const kernels::TableShape shape = table_shape("tables", tables.target);
  kernels::Backend& backend = context.backend_for(KernelFamily::tiles, shape.dim);
  const StagedTables in(backend, "tables", tables, shape);
  const StagedTables out(backend, "gradients", gradients, shape);
  DistinctViews().add("tables", tables).add("gradients", gradients);
  const Loss loss = run_tiles(backend, options, tiles,
                              {.shape = shape, .tables = in.sides(), .outputs = out.sides()});
  out.write_back();
  return loss;
}

Loss tile_step(Context& context, const TileLossOptions& options, float rate,
               MatrixView<const NodeId> tiles, Tables<float> tables, Tables<float> squares) {
  require_range("rate", rate, 0, kMaxRate);
  const kernels::TableShape shape = table_shape("tables", tables.target);
  kernels::Backend& backend = context.backend_for(KernelFamily::tiles, shape.dim);
  const StagedTables rows(backend, "tables", tables, shape);
  const StagedTables sums(backend, "squares", squares, {shape.nodes, 1}, false, 1);
  DistinctViews().add("tables", tables).add("squares", squares);
  const Loss loss = run_tiles(backend, options, tiles,
                              {.shape = shape,
                               .tables = rows.const_sides(),
                               .outputs = rows.sides(),
                               .squares = sums.sides(),
                               .rate = rate});
  rows.write_back();
  sums.write_back();
  return loss;
}

}  // namespace advgpu
