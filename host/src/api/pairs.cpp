// The public kernels of the loss over pairs.
#include "advgpu/pairs.hpp"

#include <algorithm>

#include "host/src/api/distinct_views.hpp"
#include "host/src/api/plan_state.hpp"
#include "host/src/plans/pair_step.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {
namespace {

using kernels::PairOutput;

static_assert(kBasisSize == kernels::kBasisSize);

bool is_given(Tables<const float> tables) {
  return tables.target.data != nullptr || tables.context.data != nullptr;
}

class PairLossState final : public SkipGramState {
 public:
  PairLossState(Context& context, const PairLossOptions& options, PairOutput output, float rate,
                const BatchSize& size)
      : SkipGramState(context, InputFaults::pairs, checked(options, output, size),
                      2 + size.negatives),
        options_(options),
        output_(output),
        rate_(rate),
        round_state_(backend(), {.first_step = options.step}),
        stepper_(
            backend(), most(),
            {static_cast<std::uint32_t>(size.batch), static_cast<std::uint32_t>(size.negatives),
             static_cast<std::uint32_t>(size.steps), options.one_table}),
        loss_(total_of(backend(), stepper_.losses().data(),
                       size.measure_loss && !only_perturbs() ? stepper_.losses().size() : 0)) {
    require_range("rate", rate, 0, kMaxRate);
    set_adversary(options.epsilon, options.lambda);
  }

  void set_adversary(float epsilon, float lambda) override {
    require_range("epsilon", epsilon, 0, kMaxEpsilon);
    require_range("lambda", lambda, 0, kMaxLambda);
    // The kernels skip the adversary if its weight is zero.
    const float weight = only_perturbs() ? 1 : options_.adversary == Adversary::none ? 0 : lambda;
    backend().samples().for_each(1, kernels::SetAdversary{round_state(), epsilon, weight});
  }

  kernels::RoundState* round_state() override { return round_state_.get(); }
  const LossTotal& loss() const override { return loss_; }

  void write(MatrixView<const NodeId> pairs, Tables<const float> tables, Tables<float> outputs,
             const PairInputs& inputs) {
    const std::string_view name = only_perturbs() ? "perturbations" : "gradients";
    TablesInPlace rows(*this, most(), tables.target, options_.one_table);
    const kernels::PairStep step{.tables = rows.take("tables", tables),
                                 .outputs = rows.take(name, outputs)};
    DistinctViews().add(name, outputs, options_.one_table);
    run(pairs, rows, step, inputs);
  }

  void take_steps(MatrixView<const NodeId> pairs, Tables<float> tables, Tables<float> first_moments,
                  Tables<float> second_moments, const PairInputs& inputs) {
    TablesInPlace rows(*this, most(), tables.target, options_.one_table);
    const kernels::Sides<float*> updated = rows.take("tables", tables);
    const kernels::PairStep step{.tables = {updated.target, updated.context},
                                 .outputs = updated,
                                 .first_moments = rows.take("first_moments", first_moments),
                                 .second_moments = rows.take("second_moments", second_moments),
                                 .rate = rate_};
    DistinctViews()
        .add("tables", tables, options_.one_table)
        .add("first_moments", first_moments, options_.one_table)
        .add("second_moments", second_moments, options_.one_table);
    run(pairs, rows, step, inputs);
  }

 private:
  static BatchSize checked(const PairLossOptions& options, PairOutput output,
                           const BatchSize& size) {
    if (options.scales.data != nullptr || options.target_basis.rows.data != nullptr ||
        options.context_basis.rows.data != nullptr || is_given(options.perturbations)) {
      throw OptionError("a plan takes its scales, bases and perturbations with each run");
    }
    const bool only_perturbs = output == PairOutput::write_perturbations;
    if (only_perturbs && options.adversary == Adversary::none) {
      throw OptionError("a perturbation needs an adversary");
    }
    require_range("negatives", size.negatives, 0, kMaxNegatives);
    require_valid(size, PairStepper::kMaxStepTerms / (1 + size.negatives));
    require_range(
        "steps", size.steps, 1,
        only_perturbs ? 1 : PairStepper::max_steps(static_cast<std::uint32_t>(size.nodes)));
    return size;
  }

  bool only_perturbs() const { return output_ == PairOutput::write_perturbations; }

  kernels::BasisRef take_basis(std::string_view name, const DirectionBasis& basis,
                               TablesInPlace& rows) const {
    const std::size_t nodes = rows.shape().nodes;
    return {rows.take(name, basis.rows, ".rows"),
            in_place(name, basis.neighbors, nodes, kBasisSize, ".neighbors"),
            in_place(name, basis.distances, nodes, kBasisSize, ".distances")};
  }

  kernels::PerturbationRule take_rule(const PairInputs& inputs, TablesInPlace& rows) const {
    if (is_given(inputs.perturbations)) {
      if (only_perturbs() || options_.adversary == Adversary::none) {
        throw OptionError("perturbations of your own have no effect without an adversarial loss");
      }
      return {.kind = kernels::PerturbationKind::given,
              .given = rows.take("perturbations", inputs.perturbations)};
    }
    kernels::PerturbationRule rule{.kind = perturbation_kind(options_.adversary),
                                   .seed = options_.seed};
    if (options_.adversary != Adversary::iadvt) return rule;
    rule.bases.target = take_basis("target_basis", inputs.target_basis, rows);
    if (!options_.one_table) {
      rule.bases.context = take_basis("context_basis", inputs.context_basis, rows);
    }
    return rule;
  }

  void run(MatrixView<const NodeId> pairs, TablesInPlace& rows, kernels::PairStep step,
           const PairInputs& inputs) {
    const float* const scales =
        inputs.scales.data != nullptr ? in_place("scales", inputs.scales, pairs.rows, 1) : nullptr;
    step.perturbation = take_rule(inputs, rows);
    step.shape = rows.shape();
    step.layout = rows.layout();
    step.round_state = round_state();
    step.unmeasured = size().measure_loss ? 0 : ~std::uint64_t{0};
    step.output = output_;
    stepper_.run(take_batch(pairs, step.shape.nodes), scales, step);
    finish_run(pairs.rows);
  }

  PairLossOptions options_;
  PairOutput output_;
  float rate_;
  ResidentRoundState round_state_;
  PairStepper stepper_;
  LossTotal loss_;
};

class StagedBasis {
 public:
  StagedBasis() = default;
  StagedBasis(kernels::Backend& backend, const DirectionBasis& basis, kernels::TableShape shape) {
    require_shape("the basis's rows", basis.rows, shape.nodes, shape.dim);
    require_shape("the basis's neighbors", basis.neighbors, shape.nodes, kBasisSize);
    require_shape("the basis's distances", basis.distances, shape.nodes, kBasisSize);
    rows_ = {backend, basis.rows};
    neighbors_ = {backend, basis.neighbors};
    distances_ = {backend, basis.distances};
    validate_nodes(backend, "the basis's neighbors", neighbors_.data(), shape.nodes, kBasisSize,
                   shape.nodes);
  }

  DirectionBasis views() const { return {rows_.view(), neighbors_.view(), distances_.view()}; }

 private:
  Staged<const float> rows_;
  Staged<NodeId> neighbors_;
  Staged<float> distances_;
};

/// What a blocking call's plan needs beside the tables. The ids are checked before anything
/// changes.
class PairCall {
 public:
  PairCall(Context& context, const PairLossOptions& given, MatrixView<const NodeId> pairs,
           MatrixView<const float> table)
      : shape(table_shape("tables", table)),
        backend(context.backend_for(KernelFamily::pairs, shape.dim)),
        options{.adversary = given.adversary,
                .epsilon = given.epsilon,
                .lambda = given.lambda,
                .one_table = given.one_table,
                .seed = given.seed,
                .step = given.step},
        size{.nodes = shape.nodes,
             .dim = shape.dim,
             .batch = std::max<std::size_t>(pairs.rows, 1),
             .negatives = count_negatives(pairs),
             .check_nodes = false} {
    require_range("the number of pairs", pairs.rows, 0,
                  PairStepper::kMaxStepTerms / (1 + size.negatives));
    pairs_ = stage_nodes(backend, "pairs", pairs, shape.nodes);
    if (given.scales.data != nullptr) {
      require_shape("scales", given.scales, pairs.rows, 1);
      scales_ = {backend, given.scales};
    }
    if (is_given(given.perturbations)) {
      perturbations_ = stage("perturbations", given.perturbations);
    } else if (given.adversary == Adversary::iadvt) {
      target_basis_ = {backend, given.target_basis, shape};
      if (!given.one_table) context_basis_ = {backend, given.context_basis, shape};
    }
  }

  template <typename T>
  StagedTables<T> stage(std::string_view name, Tables<T> tables) const {
    return {backend, name, tables, shape, options.one_table};
  }

  MatrixView<const NodeId> pairs() const { return pairs_.view(); }
  PairInputs inputs() const {
    return {scales_.view(), target_basis_.views(), context_basis_.views(), perturbations_.views()};
  }

  kernels::TableShape shape;
  kernels::Backend& backend;
  PairLossOptions options;
  BatchSize size;

 private:
  Staged<const NodeId> pairs_;
  Staged<const float> scales_;
  StagedBasis target_basis_;
  StagedBasis context_basis_;
  StagedTables<const float> perturbations_;
};

template <typename WritingPlan>
Loss write_for_pairs(Context& context, const PairLossOptions& options,
                     MatrixView<const NodeId> pairs, Tables<const float> tables,
                     Tables<float> outputs) {
  const PairCall call(context, options, pairs, tables.target);
  WritingPlan plan(context, call.options, call.size);
  const auto in = call.stage("tables", tables);
  const auto out = call.stage("the output", outputs);
  DistinctViews().add("the output", outputs, options.one_table);
  plan.run(call.pairs(), in.views(), out.views(), call.inputs());
  out.write_back();
  return plan.loss();
}

}  // namespace

PairPerturbationsPlan::PairPerturbationsPlan(Context& context, const PairLossOptions& options,
                                             const BatchSize& size)
    : SkipGramPlan(make_state<PairLossState>(context, options, PairOutput::write_perturbations,
                                             0.0F, size)) {}

void PairPerturbationsPlan::run(MatrixView<const NodeId> pairs, Tables<const float> tables,
                                Tables<float> perturbations, const PairInputs& inputs) {
  state<PairLossState>().write(pairs, tables, perturbations, inputs);
}

PairGradientsPlan::PairGradientsPlan(Context& context, const PairLossOptions& options,
                                     const BatchSize& size)
    : SkipGramPlan(
          make_state<PairLossState>(context, options, PairOutput::add_gradients, 0.0F, size)) {}

void PairGradientsPlan::run(MatrixView<const NodeId> pairs, Tables<const float> tables,
                            Tables<float> gradients, const PairInputs& inputs) {
  state<PairLossState>().write(pairs, tables, gradients, inputs);
}

PairStepPlan::PairStepPlan(Context& context, const PairLossOptions& options, float rate,
                           const BatchSize& size)
    : SkipGramPlan(make_state<PairLossState>(context, options, PairOutput::adam_step, rate, size)) {
}

void PairStepPlan::run(MatrixView<const NodeId> pairs, Tables<float> tables,
                       Tables<float> first_moments, Tables<float> second_moments,
                       const PairInputs& inputs) {
  state<PairLossState>().take_steps(pairs, tables, first_moments, second_moments, inputs);
}

void pair_perturbations(Context& context, const PairLossOptions& options,
                        MatrixView<const NodeId> pairs, Tables<const float> tables,
                        Tables<float> perturbations) {
  write_for_pairs<PairPerturbationsPlan>(context, options, pairs, tables, perturbations);
}

Loss pair_gradients(Context& context, const PairLossOptions& options,
                    MatrixView<const NodeId> pairs, Tables<const float> tables,
                    Tables<float> gradients) {
  return write_for_pairs<PairGradientsPlan>(context, options, pairs, tables, gradients);
}

Loss pair_step(Context& context, const PairLossOptions& options, float rate,
               MatrixView<const NodeId> pairs, Tables<float> tables, Tables<float> first_moments,
               Tables<float> second_moments) {
  const PairCall call(context, options, pairs, tables.target);
  PairStepPlan plan(context, call.options, rate, call.size);
  const auto rows = call.stage("tables", tables);
  const auto first = call.stage("first_moments", first_moments);
  const auto second = call.stage("second_moments", second_moments);
  DistinctViews()
      .add("tables", tables, options.one_table)
      .add("first_moments", first_moments, options.one_table)
      .add("second_moments", second_moments, options.one_table);
  plan.run(call.pairs(), rows.views(), first.views(), second.views(), call.inputs());
  for (const auto* staged : {&rows, &first, &second}) staged->write_back();
  return plan.loss();
}

}  // namespace advgpu
