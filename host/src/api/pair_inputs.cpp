// The public kernels that find what the pairs' adversaries need: the scales and the directions.
#include "advgpu/pairs.hpp"
#include "host/src/api/distinct_views.hpp"
#include "host/src/api/plan_state.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/plans/validate.hpp"
#include "kernels/graphs.hpp"
#include "kernels/neighbors.hpp"

namespace advgpu {
namespace {

class ScalingState : public Plan::State {
 public:
  ScalingState(Context& context, const PreparedGraph& graph, Reporting reporting)
      : State(context, KernelFamily::pairs, 0, reporting),
        proximity_(graph.resident(context).proximity()),
        round_state_(backend(), {.lambda = 1}) {}

  void run(MatrixView<const NodeId> pairs, MatrixView<float> scales) const {
    const std::uint32_t columns = 2 + count_negatives(pairs);
    const kernels::ScalePairs op{proximity_, in_place("pairs", pairs, pairs.rows, columns), columns,
                                 round_state_.get(), in_place("scales", scales, pairs.rows, 1)};
    check_nodes(InputFaults::pairs, pairs, proximity_.graph.nodes);
    backend().graphs().for_each(pairs.rows, op);
  }

 private:
  kernels::ProximityRef proximity_;
  ResidentRoundState round_state_;
};

class BasisState : public Plan::State {
 public:
  BasisState(Context& context, kernels::TableShape shape, Reporting reporting)
      : State(context, KernelFamily::neighbors, shape.dim, reporting),
        rows_(*this, "basis.rows", shape),
        job_{.shape = shape, .query_count = shape.nodes, .k = kBasisSize},
        search_(backend().neighbors().prepare(backend(), job_)) {}

  /// Returns the padded rows.
  const float* read(MatrixView<const float> rows) const { return rows_.read(rows); }

  void search(const float* rows, const DirectionBasis& basis) const {
    kernels::NeighborJob job = job_;
    job.rows = rows;
    job.neighbors = in_place("basis.neighbors", basis.neighbors, job.shape.nodes, kBasisSize);
    job.distances = in_place("basis.distances", basis.distances, job.shape.nodes, kBasisSize);
    DistinctViews()
        .add("basis.rows", basis.rows)
        .add("basis.neighbors", basis.neighbors)
        .add("basis.distances", basis.distances);
    if (const kernels::FaultReport faults = report(InputFaults::basis_rows);
        faults.code != nullptr) {
      backend().tables().for_each(job.shape.nodes,
                                  kernels::CheckMagnitudes{rows, job.shape, faults});
    }
    search_(job);
  }

 private:
  PaddedTable rows_;
  kernels::NeighborJob job_;
  kernels::NeighborSearcher search_;
};

}  // namespace

AdaptiveScalesPlan::AdaptiveScalesPlan(Context& context, const PreparedGraph& graph)
    : Plan(make_state<ScalingState>(context, graph, Reporting::at_next_wait)) {}

void AdaptiveScalesPlan::run(MatrixView<const NodeId> pairs, MatrixView<float> scales) {
  state<ScalingState>().run(pairs, scales);
}

void adaptive_scales(Context& context, const PreparedGraph& graph, MatrixView<const NodeId> pairs,
                     MatrixView<float> scales) {
  count_negatives(pairs);
  require_shape("scales", scales, pairs.rows, 1);
  const ScalingState plan(context, graph, Reporting::none);
  const Staged<const NodeId> in =
      stage_nodes(plan.backend(), "pairs", pairs, static_cast<std::uint32_t>(graph.node_count()));
  const Staged<float> out(plan.backend(), scales, Contents::discard);
  plan.run(in.view(), out.view());
  out.write_back();
}

DirectionBasisPlan::DirectionBasisPlan(Context& context, std::size_t nodes, std::size_t dim)
    : Plan(make_state<BasisState>(context, checked_shape(nodes, dim), Reporting::at_next_wait)) {}

void DirectionBasisPlan::run(const DirectionBasis& basis) {
  const auto& own = state<BasisState>();
  own.search(own.read(basis.rows), basis);
}

void find_direction_basis(Context& context, const DirectionBasis& basis) {
  const kernels::TableShape shape = table_shape("the basis's rows", basis.rows);
  require_shape("the basis's neighbors", basis.neighbors, shape.nodes, kBasisSize);
  require_shape("the basis's distances", basis.distances, shape.nodes, kBasisSize);
  const BasisState plan(context, shape, Reporting::none);
  const Staged<const float> in = stage_whole(plan.backend(), basis.rows);
  const float* const rows = plan.read(in.view());
  validate_magnitudes(plan.backend(), "the basis's rows", rows, shape);
  const Staged<NodeId> neighbors(plan.backend(), basis.neighbors, Contents::discard);
  const Staged<float> distances(plan.backend(), basis.distances, Contents::discard);
  plan.search(rows, {in.view(), neighbors.view(), distances.view()});
  neighbors.write_back();
  distances.write_back();
}

}  // namespace advgpu
