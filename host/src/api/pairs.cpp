#include "advgpu/pairs.hpp"

#include <algorithm>

#include "advgpu/neighbors.hpp"
#include "host/src/api/distinct_views.hpp"
#include "host/src/api/walk_round.hpp"
#include "host/src/plans/losses.hpp"
#include "host/src/plans/pair_sample.hpp"
#include "host/src/plans/pair_step.hpp"
#include "host/src/plans/validate.hpp"
#include "kernels/graphs.hpp"

namespace advgpu {
namespace {

static_assert(kBasisSize == kernels::kBasisSize);

template <typename T>
std::uint32_t count_negatives(MatrixView<T> pairs) {
  require_range("the columns of pairs", pairs.columns, 2, 2 + kMaxNegatives);
  require_shape("pairs", pairs, pairs.rows, pairs.columns);
  return static_cast<std::uint32_t>(pairs.columns - 2);
}

void require_basis(const DirectionBasis& basis, kernels::TableShape shape) {
  require_shape("the basis's rows", basis.rows, shape.nodes, shape.dim);
  require_shape("the basis's neighbors", basis.neighbors, shape.nodes, kBasisSize);
  require_shape("the basis's distances", basis.distances, shape.nodes, kBasisSize);
}

struct StagedBasis {
  Staged<const float> rows;
  Staged<const NodeId> neighbors;
  Staged<const float> distances;

  kernels::BasisRef ref() const { return {rows.data(), neighbors.data(), distances.data()}; }
};

StagedBasis stage_basis(kernels::Backend& backend, const DirectionBasis& basis,
                        kernels::TableShape shape) {
  require_basis(basis, shape);
  return {stage_table(backend, basis.rows),
          stage_nodes(backend, "the basis's neighbors", basis.neighbors, shape.nodes),
          {backend, basis.distances}};
}

/// `step` has its shape, tables and outputs.
Loss run_pairs(kernels::Backend& backend, const PairLossOptions& options,
               MatrixView<const NodeId> pairs, kernels::PairStep step) {
  require_range("epsilon", options.epsilon, 0, kMaxEpsilon);
  require_range("lambda", options.lambda, 0, kMaxLambda);
  const std::uint32_t negatives = count_negatives(pairs);
  require_range("the number of pairs", pairs.rows, 0, PairStepper::kMaxStepTerms / (1 + negatives));
  if (pairs.rows == 0) return {};
  const Staged<const NodeId> staged = stage_nodes(backend, "pairs", pairs, step.shape.nodes);
  Staged<const float> scales;
  if (options.scales.data != nullptr) {
    require_shape("scales", options.scales, pairs.rows, 1);
    scales = {backend, options.scales};
  }
  StagedBasis target_basis;
  StagedBasis context_basis;
  if (options.adversary == Adversary::iadvt) {
    target_basis = stage_basis(backend, options.target_basis, step.shape);
    if (!options.one_table) context_basis = stage_basis(backend, options.context_basis, step.shape);
  }

  const float lambda = step.output == kernels::PairOutput::write_perturbations ? 1 : options.lambda;
  const ResidentRoundState round_state(
      backend, kernels::RoundState{.first_step = options.step,
                                   .radius = options.epsilon,
                                   .lambda = options.adversary == Adversary::none ? 0 : lambda});
  step.round_state = round_state.get();
  step.perturbation = {.kind = perturbation_kind(options.adversary),
                       .seed = options.seed,
                       .bases = {target_basis.ref(), context_basis.ref()}};
  PairStepper plan(backend, step.shape,
                   {static_cast<std::uint32_t>(pairs.rows), negatives, 1, options.one_table});
  plan.run(staged.data(), scales.data(), step);
  return total_loss(plan.losses());
}

Loss write_for_pairs(Context& context, const PairLossOptions& options,
                     MatrixView<const NodeId> pairs, Tables<const float> tables,
                     kernels::PairOutput output, Tables<float> outputs) {
  const kernels::TableShape shape = table_shape("tables", tables.target);
  kernels::Backend& backend = context.backend_for(KernelFamily::pairs, shape.dim);
  const StagedTables in(backend, "tables", tables, shape, options.one_table);
  const StagedTables out(backend, "the output", outputs, shape, options.one_table);
  DistinctViews().add("the output", outputs, options.one_table);
  const Loss loss =
      run_pairs(backend, options, pairs,
                {.shape = shape, .tables = in.sides(), .output = output, .outputs = out.sides()});
  out.write_back();
  return loss;
}

}  // namespace

std::uint64_t sample_pairs(Context& context, const PairSampleOptions& options,
                           const PreparedGraph& graph, MatrixView<NodeId> pairs) {
  kernels::Backend& backend = context.backend_for(KernelFamily::samples);
  ResidentRoundState round_state(backend);
  if (!options.edges) require_valid(options.law);
  PairSampler sampler(graph.resident(context), options, count_negatives(pairs), round_state);
  const Staged<NodeId> out(backend, pairs, Contents::discard);
  const std::uint64_t epoch_pairs = sampler.blocks() * sampler.block_pairs();
  std::uint64_t done = 0;
  while (done < pairs.rows && options.first_pair < epoch_pairs - done) {
    const std::uint64_t number = options.first_pair + done;
    const std::uint64_t in_block = number % sampler.block_pairs();
    const std::uint64_t count = std::min(pairs.rows - done, sampler.block_pairs() - in_block);
    sampler.seek({.epoch = options.epoch},
                 static_cast<std::uint32_t>(number / sampler.block_pairs()), in_block);
    sampler.run(out.data() + done * pairs.columns, count);
    done += count;
  }
  if (done < pairs.rows) {
    backend.fill(out.data() + done * pairs.columns, 0xFF,
                 (pairs.rows - done) * pairs.columns * sizeof(NodeId));
  }
  out.write_back();
  return epoch_pairs;
}

void adaptive_scales(Context& context, const PreparedGraph& graph, MatrixView<const NodeId> pairs,
                     MatrixView<float> scales) {
  kernels::Backend& backend = context.backend_for(KernelFamily::pairs);
  ResidentGraph& resident = graph.resident(context);
  const std::uint32_t columns = 2 + count_negatives(pairs);
  require_shape("scales", scales, pairs.rows, 1);
  const Staged<const NodeId> in = stage_nodes(backend, "pairs", pairs, resident.nodes());
  const Staged<float> out(backend, scales, Contents::discard);
  const ResidentRoundState round_state(backend, kernels::RoundState{.lambda = 1});
  backend.graphs().for_each(
      pairs.rows,
      kernels::ScalePairs{resident.proximity(), in.data(), columns, round_state.get(), out.data()});
  out.write_back();
}

void find_direction_basis(Context& context, const DirectionBasis& basis) {
  require_basis(basis, table_shape("the basis's rows", basis.rows));
  find_neighbors(context, {basis.rows, Metric::l2}, basis.neighbors, basis.distances);
}

void pair_perturbations(Context& context, const PairLossOptions& options,
                        MatrixView<const NodeId> pairs, Tables<const float> tables,
                        Tables<float> perturbations) {
  if (options.adversary == Adversary::none) throw OptionError("a perturbation needs an adversary");
  write_for_pairs(context, options, pairs, tables, kernels::PairOutput::write_perturbations,
                  perturbations);
}

Loss pair_gradients(Context& context, const PairLossOptions& options,
                    MatrixView<const NodeId> pairs, Tables<const float> tables,
                    Tables<float> gradients) {
  return write_for_pairs(context, options, pairs, tables, kernels::PairOutput::add_gradients,
                         gradients);
}

Loss pair_step(Context& context, const PairLossOptions& options, float rate,
               MatrixView<const NodeId> pairs, Tables<float> tables, Tables<float> first_moments,
               Tables<float> second_moments) {
  require_range("rate", rate, 0, kMaxRate);
  const kernels::TableShape shape = table_shape("tables", tables.target);
  kernels::Backend& backend = context.backend_for(KernelFamily::pairs, shape.dim);
  const StagedTables rows(backend, "tables", tables, shape, options.one_table);
  const StagedTables first(backend, "first_moments", first_moments, shape, options.one_table);
  const StagedTables second(backend, "second_moments", second_moments, shape, options.one_table);
  DistinctViews()
      .add("tables", tables, options.one_table)
      .add("first_moments", first_moments, options.one_table)
      .add("second_moments", second_moments, options.one_table);
  const Loss loss = run_pairs(backend, options, pairs,
                              {.shape = shape,
                               .tables = rows.const_sides(),
                               .outputs = rows.sides(),
                               .first_moments = first.sides(),
                               .second_moments = second.sides(),
                               .rate = rate});
  for (const auto* staged : {&rows, &first, &second}) staged->write_back();
  return loss;
}

}  // namespace advgpu
