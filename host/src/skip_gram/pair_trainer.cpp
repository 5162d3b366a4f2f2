// Skip-gram on pairs: Algorithm 1 of Dai et al.
#include <bit>
#include <functional>
#include <numeric>

#include "host/src/plans/losses.hpp"
#include "host/src/plans/pair_sample.hpp"
#include "host/src/plans/pair_step.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/skip_gram/trainer.hpp"
#include "kernels/graphs.hpp"
#include "kernels/neighbors.hpp"

namespace advgpu {
namespace {

constexpr std::uint64_t kTermsPerRoundWalk = 16;

/// The search for each row's nearest neighbours, which both tables share. It is quadratic, so it
/// goes in pieces, between which the run can be stopped.
class BasisSearch {
 public:
  BasisSearch(ResidentGraph& graph, kernels::TableShape shape)
      : queries_(graph.arena(),
                 std::min<std::uint64_t>(graph.backend().round_walks() / 2, shape.nodes)),
        job_{.shape = shape,
             .queries = queries_.data(),
             .query_count = static_cast<std::uint32_t>(queries_.size()),
             .eligible = graph.degrees().relative.data(),
             .k = kBasisSize},
        search_(graph.backend().neighbors().prepare(graph.arena(), job_)) {}

  void run(const float* rows, NodeId* neighbors, float* distances,
           const std::function<void(double)>& report) {
    const std::size_t nodes = job_.shape.nodes;
    std::vector<NodeId> piece(queries_.size());
    for (std::size_t first = 0; first < nodes; first += piece.size()) {
      if (first > 0) report(static_cast<double>(first) / static_cast<double>(nodes));
      piece.resize(std::min(piece.size(), nodes - first));
      std::iota(piece.begin(), piece.end(), static_cast<NodeId>(first));
      queries_.assign(piece);
      job_.rows = rows;
      job_.query_count = static_cast<std::uint32_t>(piece.size());
      job_.neighbors = neighbors + first * kBasisSize;
      job_.distances = distances + first * kBasisSize;
      search_(job_);
    }
  }

 private:
  kernels::Buffer<NodeId> queries_;
  kernels::NeighborJob job_;
  kernels::NeighborSearcher search_;
};

/// What one table needs beside its rows. An unused table or basis has empty buffers.
class PairTableState {
 public:
  PairTableState(kernels::Arena arena, kernels::TableShape shape, bool has_basis)
      : backend_(arena.backend()),
        shape_(shape),
        first_moments_(kernels::Buffer<float>::filled(arena, shape.elements())),
        second_moments_(kernels::Buffer<float>::filled(arena, shape.elements())),
        frozen_(kernels::Buffer<float>::filled(arena, has_basis ? shape.elements() : 0)),
        neighbors_(kernels::Buffer<NodeId>::filled(
            arena, has_basis ? std::size_t{shape.nodes} * kBasisSize : 0)),
        distances_(kernels::Buffer<float>::filled(arena, neighbors_.size())),
        pulls_(kernels::Buffer<float>::filled(arena, neighbors_.size())) {}

  float* first_moments() const { return first_moments_.data(); }
  float* second_moments() const { return second_moments_.data(); }
  kernels::BasisRef basis() const {
    return {frozen_.data(), neighbors_.data(), distances_.data(), pulls_.data()};
  }

  /// The directions are frozen with the neighbours: live ones let the rows collapse.
  void freeze_basis(const float* rows, BasisSearch& search,
                    const std::function<void(double)>& report) {
    if (frozen_.size() == 0) return;
    const kernels::NamedPhase phase(backend_, "find the directions");
    backend_.copy({frozen_.data(), rows, frozen_.size() * sizeof(float)});
    search.run(frozen_.data(), neighbors_.data(), distances_.data(), report);
  }

  void list_state(StateList& state, const std::string& side) const {
    state.add(side + "_first_moments", first_moments_, shape_);
    state.add(side + "_squares", second_moments_, shape_);
    state.add(side + "_frozen", frozen_, shape_);
    state.add(side + "_neighbors", neighbors_, kBasisSize);
    state.add(side + "_distances", distances_, kBasisSize);
    state.add(side + "_pulls", pulls_, kBasisSize);
  }

 private:
  kernels::Backend& backend_;
  kernels::TableShape shape_;
  kernels::Buffer<float> first_moments_;
  kernels::Buffer<float> second_moments_;
  kernels::Buffer<float> frozen_;
  kernels::Buffer<NodeId> neighbors_;
  kernels::Buffer<float> distances_;
  kernels::Buffer<float> pulls_;
};

class PairTrainer final : public Trainer {
 public:
  PairTrainer(ResidentGraph& graph, const Settings& settings, SkipGramTables& tables)
      : graph_(graph),
        settings_(settings),
        tables_(tables),
        round_state_(graph.arena()),
        sampler_(graph,
                 {settings.law, settings.length, settings.window, settings.samples_edges(),
                  settings.resolved.seed},
                 round_state_.get()),
        block_steps_(kernels::ceil_div(sampler_.block_pairs(), settings.batch)),
        plan_(plan_round()),
        target_(graph.arena(), tables.shape(), has_basis()),
        context_(graph.arena(), {settings.one_table() ? 0 : graph.nodes(), tables.shape().dim},
                 has_basis()),
        pairs_(graph.arena(), round_pairs() * (2 + settings.negatives)),
        scales_(graph.arena(), settings.lambda != 0 ? round_pairs() : 0),
        steps_(graph.arena(), tables.shape(), plan_) {
    if (has_basis()) search_.emplace(graph, tables.shape());
    const kernels::ScalePairs scale{
        scales_.size() != 0 ? graph.proximity() : kernels::ProximityRef{}, pairs_.data(),
        2 + settings.negatives, round_state_.get(), scales_.data()};
    replay_ = graph.arena().record([this, scale] {
      sampler_.run(pairs_.data(), round_pairs(), settings_.negatives);
      graph_.backend().graphs().for_each(scales_.size(), scale);
      steps_.run(pairs_.data(), scales_.data(), describe_step());
    });
  }

  std::uint64_t epoch_steps() const override { return block_steps_ * sampler_.blocks(); }

  double search_steps() const override {
    if (!has_basis() || settings_.lambda == 0) return 0;
    // The distances that take as long as one term of a step. A GPU finds them on tensor cores.
    const double term_distances = graph_.backend().is_device() ? 1000 : 200;
    const double nodes = graph_.nodes();
    return tables_searched() * nodes * nodes / term_distances /
           static_cast<double>(plan_.step_terms());
  }

  float begin_epoch(const std::vector<EpochReport>& history,
                    const std::function<void(double)>& report) override {
    steps_.losses().fill();
    if (!settings_.is_adversarial(history.size())) return 0;
    if (history.size() == settings_.clean_epochs && search_) {
      target_.freeze_basis(tables_.rows().target, *search_,
                           [&](double done) { report(done / tables_searched()); });
      context_.freeze_basis(tables_.rows().context, *search_,
                            [&](double done) { report((1 + done) / tables_searched()); });
    }
    if (settings_.resolved.epsilon) return *settings_.resolved.epsilon;
    // It shrinks with the rows, so that it cannot drive them to zero.
    return settings_.radius *
           std::min(history[settings_.clean_epochs - 1].mean_norm, history.back().mean_norm);
  }

  std::uint64_t run_round(kernels::RoundState round_state, std::uint64_t step) override {
    const std::uint64_t in_block = step % block_steps_;
    sampler_.seek(round_state, static_cast<std::uint32_t>(step / block_steps_),
                  in_block * settings_.batch);
    replay_();
    return step + std::min<std::uint64_t>(plan_.steps, block_steps_ - in_block);
  }

  Loss epoch_loss() override { return total_loss(steps_.losses()); }

  void list_state(StateList& state) override {
    target_.list_state(state, "target");
    context_.list_state(state, "context");
    state.add("epoch_losses", steps_.losses());
  }

 private:
  static constexpr std::uint64_t kMeasuredSteps = 16;

  bool has_basis() const { return settings_.resolved.adversary == Adversary::iadvt; }
  double tables_searched() const { return settings_.one_table() ? 1 : 2; }
  std::uint64_t round_pairs() const { return std::uint64_t{plan_.steps} * plan_.step_pairs; }

  kernels::PairPlan plan_round() const {
    kernels::PairPlan plan{settings_.batch, settings_.negatives, 0, settings_.one_table()};
    const std::uint64_t wanted =
        kTermsPerRoundWalk * graph_.backend().round_walks() / plan.step_terms();
    plan.steps =
        round_steps(graph_.arena(), block_steps_, wanted, PairStepper::max_steps(graph_.nodes()));
    return plan;
  }

  kernels::PairStep describe_step() const {
    return {.shape = tables_.shape(),
            .tables = {tables_.rows().target, tables_.rows().context},
            .perturbation = {.kind = perturbation_kind(settings_.resolved.adversary),
                             .seed = settings_.resolved.seed,
                             .bases = {target_.basis(), context_.basis()}},
            .round_state = round_state_.get(),
            .unmeasured = std::bit_floor(kernels::ceil_div(epoch_steps(), kMeasuredSteps)) - 1,
            .outputs = tables_.rows(),
            .first_moments = {target_.first_moments(), context_.first_moments()},
            .second_moments = {target_.second_moments(), context_.second_moments()},
            .rate = settings_.rate};
  }

  ResidentGraph& graph_;
  const Settings& settings_;
  SkipGramTables& tables_;
  ResidentRoundState round_state_;
  PairSampler sampler_;
  std::uint64_t block_steps_;
  kernels::PairPlan plan_;
  PairTableState target_;
  PairTableState context_;
  kernels::Buffer<NodeId> pairs_;
  kernels::Buffer<float> scales_;
  PairStepper steps_;
  std::optional<BasisSearch> search_;
  std::function<void()> replay_;
};

}  // namespace

std::unique_ptr<Trainer> make_pair_trainer(ResidentGraph& graph, const Settings& settings,
                                           SkipGramTables& tables) {
  return std::make_unique<PairTrainer>(graph, settings, tables);
}

}  // namespace advgpu
