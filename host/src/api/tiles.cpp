// The public kernels of the loss over tiles.
#include "advgpu/tiles.hpp"

#include "host/src/api/distinct_views.hpp"
#include "host/src/api/plan_state.hpp"
#include "host/src/plans/tile_step.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {
namespace {

static_assert(kTileWalk == kernels::kTileWalk && kTileColumns == kernels::kTileSlots);

constexpr std::size_t kMostRunTiles = 1 << 24;

class TileLossState final : public SkipGramState {
 public:
  TileLossState(Context& context, const TileLossOptions& options, const RateSchedule& schedule,
                const BatchSize& size)
      : SkipGramState(context, InputFaults::tiles, checked(options, size), kTileColumns),
        schedule_(schedule),
        parts_(kernels::Buffer<kernels::LossSum>::filled(backend(),
                                                         size.measure_loss ? size.batch : 0)),
        loss_(total_of(backend(), parts_.data(), parts_.size())),
        stepper_(backend(),
                 {most(), static_cast<std::uint32_t>(size.batch),
                  static_cast<std::uint32_t>(size.steps)},
                 {static_cast<int>(options.window), static_cast<float>(options.negatives)},
                 parts_) {
    require_range("rate", schedule.rate, 0, kMaxRate);
    set_adversary(options.radius, options.lambda);
  }

  void set_adversary(float radius, float lambda) override {
    require_range("radius", radius, 0, 1);
    require_range("lambda", lambda, 0, kMaxLambda);
    backend().samples().for_each(1, kernels::SetAdversary{round_state(), radius, lambda});
  }

  kernels::RoundState* round_state() override { return stepper_.round_state().get(); }
  const LossTotal& loss() const override { return loss_; }

  void add_gradients(MatrixView<const NodeId> tiles, Tables<const float> tables,
                     Tables<float> gradients) {
    TablesInPlace rows(*this, most(), tables.target, false);
    const kernels::TileStep step{.tables = rows.take("tables", tables),
                                 .outputs = rows.take("gradients", gradients)};
    DistinctViews().add("tables", tables).add("gradients", gradients);
    run(tiles, rows, step);
  }

  void take_steps(MatrixView<const NodeId> tiles, Tables<float> tables, Tables<float> squares) {
    TablesInPlace rows(*this, most(), tables.target, false);
    const kernels::Sides<float*> updated = rows.take("tables", tables);
    const std::size_t nodes = rows.shape().nodes;
    const kernels::TileStep step{
        .tables = {updated.target, updated.context},
        .outputs = updated,
        .squares = {in_place("squares.target", squares.target, nodes, 1),
                    in_place("squares.context", squares.context, nodes, 1)},
        .rate = schedule_.rate,
        .decay_per_step = schedule_.steps == 0
                              ? 0
                              : static_cast<float>(1 / static_cast<double>(schedule_.steps))};
    DistinctViews().add("tables", tables).add("squares", squares);
    run(tiles, rows, step);
  }

 private:
  static BatchSize checked(const TileLossOptions& options, const BatchSize& size) {
    require_range("window", options.window, 1, kTileWalk - 1);
    require_range("negatives", options.negatives, 1, kMaxNegatives);
    require_valid(size, kMostRunTiles);
    require_range("steps", size.steps, 1, (std::uint64_t{1} << 32) / (size.nodes + 1));
    return size;
  }

  void run(MatrixView<const NodeId> tiles, const TablesInPlace& rows, kernels::TileStep step) {
    step.layout = rows.layout();
    stepper_.sort(take_batch(tiles, rows.shape().nodes));
    stepper_.run(step);
    finish_run(tiles.rows);
  }

  RateSchedule schedule_;
  kernels::Buffer<kernels::LossSum> parts_;
  LossTotal loss_;
  TileStepper stepper_;
};

/// The size of a blocking call's plan. Such a call checks its ids before it changes anything.
BatchSize size_for_tiles(MatrixView<const NodeId> tiles, kernels::TableShape shape) {
  require_range("the number of tiles", tiles.rows, 0, kMostRunTiles);
  require_shape("tiles", tiles, tiles.rows, kTileColumns);
  return {.nodes = shape.nodes,
          .dim = shape.dim,
          .batch = std::max<std::size_t>(tiles.rows, 1),
          .check_nodes = false};
}

}  // namespace

TileGradientsPlan::TileGradientsPlan(Context& context, const TileLossOptions& options,
                                     const BatchSize& size)
    : SkipGramPlan(make_state<TileLossState>(context, options, RateSchedule(), size)) {}

void TileGradientsPlan::run(MatrixView<const NodeId> tiles, Tables<const float> tables,
                            Tables<float> gradients) {
  state<TileLossState>().add_gradients(tiles, tables, gradients);
}

TileStepPlan::TileStepPlan(Context& context, const TileLossOptions& options,
                           const RateSchedule& schedule, const BatchSize& size)
    : SkipGramPlan(make_state<TileLossState>(context, options, schedule, size)) {}

void TileStepPlan::run(MatrixView<const NodeId> tiles, Tables<float> tables,
                       Tables<float> squares) {
  state<TileLossState>().take_steps(tiles, tables, squares);
}

Loss tile_gradients(Context& context, const TileLossOptions& options,
                    MatrixView<const NodeId> tiles, Tables<const float> tables,
                    Tables<float> gradients) {
  const kernels::TableShape shape = table_shape("tables", tables.target);
  TileGradientsPlan plan(context, options, size_for_tiles(tiles, shape));
  kernels::Backend& backend = context.backend();
  const StagedTables in(backend, "tables", tables, shape);
  const StagedTables out(backend, "gradients", gradients, shape);
  DistinctViews().add("tables", tables).add("gradients", gradients);
  const Staged<const NodeId> batch = stage_nodes(backend, "tiles", tiles, shape.nodes);
  plan.run(batch.view(), in.views(), out.views());
  out.write_back();
  return plan.loss();
}

Loss tile_step(Context& context, const TileLossOptions& options, float rate,
               MatrixView<const NodeId> tiles, Tables<float> tables, Tables<float> squares) {
  const kernels::TableShape shape = table_shape("tables", tables.target);
  TileStepPlan plan(context, options, {rate}, size_for_tiles(tiles, shape));
  kernels::Backend& backend = context.backend();
  const StagedTables rows(backend, "tables", tables, shape);
  const StagedTables sums(backend, "squares", squares, {shape.nodes, 1});
  DistinctViews().add("tables", tables).add("squares", squares);
  const Staged<const NodeId> batch = stage_nodes(backend, "tiles", tiles, shape.nodes);
  plan.run(batch.view(), rows.views(), sums.views());
  rows.write_back();
  sums.write_back();
  return plan.loss();
}

}  // namespace advgpu
