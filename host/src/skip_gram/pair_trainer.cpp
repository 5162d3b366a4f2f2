// Skip-gram on pairs: Algorithm 1 of Dai et al.
#include <bit>
#include <functional>
#include <numeric>

#include "host/src/plans/losses.hpp"
#include "host/src/plans/memory_check.hpp"
#include "host/src/plans/pair_engine.hpp"
#include "host/src/plans/pair_sampler.hpp"
#include "host/src/skip_gram/trainer.hpp"

namespace advgpu {
namespace {

constexpr std::uint64_t kTermsPerRoundWalk = 16;

/// What one table needs beside its rows. An unused table or basis has empty buffers.
class PairTableState {
 public:
  PairTableState(kernels::Backend& backend, kernels::TableShape shape, bool has_basis)
      : backend_(backend),
        shape_(shape),
        means_(kernels::Buffer<float>::filled(backend, shape.elements())),
        squares_(kernels::Buffer<float>::filled(backend, shape.elements())),
        frozen_(kernels::Buffer<float>::filled(backend, has_basis ? shape.elements() : 0)),
        neighbors_(
            kernels::Buffer<NodeId>::filled(backend, has_basis ? shape.nodes * kBasisSize : 0)),
        distances_(kernels::Buffer<float>::filled(backend, neighbors_.size())),
        pulls_(kernels::Buffer<float>::filled(backend, neighbors_.size())) {}

  float* means() const { return means_.data(); }
  float* squares() const { return squares_.data(); }
  kernels::BasisRef basis() const {
    return {frozen_.data(), neighbors_.data(), distances_.data(), pulls_.data()};
  }

  /// The directions are frozen with the neighbours: live ones let the rows collapse.
  void freeze_basis(const float* rows, const float* degrees,
                    const std::function<void(double)>& report) {
    if (frozen_.size() == 0) return;
    const kernels::NamedPhase phase(backend_, "find the directions");
    backend_.copy({frozen_.data(), rows, frozen_.size() * sizeof(float)});
    // The search is quadratic, so it goes in pieces, between which the run can be stopped.
    std::vector<NodeId> piece(std::min<std::uint64_t>(backend_.round_walks() / 2, shape_.nodes));
    kernels::Buffer<NodeId> queries(backend_, piece.size());
    for (std::size_t first = 0; first < shape_.nodes; first += piece.size()) {
      if (first > 0) report(static_cast<double>(first) / shape_.nodes);
      piece.resize(std::min(piece.size(), shape_.nodes - first));
      std::iota(piece.begin(), piece.end(), static_cast<NodeId>(first));
      queries.assign(piece);
      backend_.nearest_neighbors({.rows = frozen_.data(),
                                  .shape = shape_,
                                  .queries = queries.data(),
                                  .query_count = static_cast<std::uint32_t>(piece.size()),
                                  .eligible = degrees,
                                  .k = kBasisSize,
                                  .neighbors = neighbors_.data() + first * kBasisSize,
                                  .distances = distances_.data() + first * kBasisSize});
    }
  }

  void list_state(StateList& state, const std::string& side) const {
    state.add(side + "_means", means_, shape_);
    state.add(side + "_squares", squares_, shape_);
    state.add(side + "_frozen", frozen_, shape_);
    state.add(side + "_neighbors", neighbors_, kBasisSize);
    state.add(side + "_distances", distances_, kBasisSize);
    state.add(side + "_pulls", pulls_, kBasisSize);
  }

 private:
  kernels::Backend& backend_;
  kernels::TableShape shape_;
  kernels::Buffer<float> means_;
  kernels::Buffer<float> squares_;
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
        cursor_(graph.backend()),
        sampler_(graph,
                 {settings.law, settings.length, settings.window, settings.samples_edges(),
                  settings.resolved.seed},
                 settings.negatives, cursor_),
        block_steps_(kernels::ceil_div(sampler_.block_pairs(), settings.batch)),
        plan_(plan_round()),
        target_(graph.backend(), tables.shape(), has_basis()),
        context_(graph.backend(), {settings.one_table() ? 0 : graph.nodes(), tables.shape().dim},
                 has_basis()),
        pairs_(graph.backend(), round_pairs() * (2 + settings.negatives)),
        scales_(graph.backend(), settings.lambda != 0 ? round_pairs() : 0),
        engine_(graph.backend(), tables.shape(), plan_) {
    const kernels::ScalePairs scale{
        scales_.size() != 0 ? graph.proximity() : kernels::ProximityRef{}, pairs_.data(),
        2 + settings.negatives, cursor_.get(), scales_.data()};
    replay_ = graph.backend().record([this, scale] {
      sampler_.sample(pairs_.data(), round_pairs());
      graph_.backend().for_each(scales_.size(), scale);
      engine_.run(pairs_.data(), scales_.data(), describe_step());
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
    engine_.losses().fill();
    if (!settings_.is_adversarial(history.size())) return 0;
    if (history.size() == settings_.clean_epochs) {
      const float* const degrees = graph_.degrees().relative.data();
      target_.freeze_basis(tables_.rows().target, degrees,
                           [&](double done) { report(done / tables_searched()); });
      context_.freeze_basis(tables_.rows().context, degrees,
                            [&](double done) { report((1 + done) / tables_searched()); });
    }
    if (settings_.resolved.epsilon) return *settings_.resolved.epsilon;
    // It shrinks with the rows, so that it cannot drive them to zero.
    return settings_.radius *
           std::min(history[settings_.clean_epochs - 1].mean_norm, history.back().mean_norm);
  }

  std::uint64_t run_round(kernels::Cursor cursor, std::uint64_t step) override {
    const std::uint64_t in_block = step % block_steps_;
    sampler_.seek(cursor, static_cast<std::uint32_t>(step / block_steps_),
                  in_block * settings_.batch);
    replay_();
    return step + std::min<std::uint64_t>(plan_.steps, block_steps_ - in_block);
  }

  Loss epoch_loss() override { return total_loss(engine_.losses()); }

  void list_state(StateList& state) override {
    target_.list_state(state, "target");
    context_.list_state(state, "context");
    state.add("epoch_losses", engine_.losses());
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
        even_round_steps(block_steps_, std::min(wanted, PairEngine::max_steps(graph_.nodes())));
    return plan;
  }

  kernels::PairStep describe_step() const {
    return {.tables = {tables_.rows().target, tables_.rows().context},
            .perturbation = {.kind = perturbation_kind(settings_.resolved.adversary),
                             .seed = settings_.resolved.seed,
                             .bases = {target_.basis(), context_.basis()}},
            .cursor = cursor_.get(),
            .unmeasured = std::bit_floor(kernels::ceil_div(epoch_steps(), kMeasuredSteps)) - 1,
            .outputs = tables_.rows(),
            .means = {target_.means(), context_.means()},
            .squares = {target_.squares(), context_.squares()},
            .rate = settings_.rate};
  }

  ResidentGraph& graph_;
  const Settings& settings_;
  SkipGramTables& tables_;
  DeviceCursor cursor_;
  PairSampler sampler_;
  std::uint64_t block_steps_;
  kernels::PairPlan plan_;
  PairTableState target_;
  PairTableState context_;
  kernels::Buffer<NodeId> pairs_;
  kernels::Buffer<float> scales_;
  PairEngine engine_;
  std::function<void()> replay_;
};

}  // namespace

std::uint64_t pair_trainer_bytes(const kernels::Backend& backend, const Settings& settings,
                                 const GraphSize& graph) {
  constexpr std::uint64_t kTermBytes = 96;  // Its nodes and scale, and both ends' sort and plan.
  constexpr std::uint64_t kBasisBytes = 12 * kBasisSize;
  constexpr std::uint64_t kSearchNodeBytes = 64;
  constexpr std::uint64_t kSearchThreadRows = 2048;
  const std::uint64_t dim = settings.resolved.dim;
  const std::uint64_t table = table_bytes(graph.nodes, dim);
  const std::uint64_t sides = settings.one_table() ? 1 : 2;
  const std::uint64_t step_terms = std::uint64_t{settings.batch} * (1 + settings.negatives);
  const std::uint64_t epoch_terms =
      graph.nodes * (1 + settings.negatives) *
      (settings.samples_edges() ? PairSampler::kEdgeDrawsPerNode
                                : std::uint64_t{2} * settings.length * settings.window);
  const std::uint64_t round_terms =
      std::min(kTermsPerRoundWalk * backend.round_walks(), epoch_terms) + step_terms;
  std::uint64_t bytes =
      2 * sides * table + round_terms * kTermBytes + table_bytes(4 * step_terms, dim + 8) +
      std::min<std::uint64_t>(PairSampler::kBlockVisits, graph.nodes * settings.length) *
          sizeof(NodeId) +
      graph.nodes * sizeof(kernels::AliasEntry);
  if (settings.lambda != 0) bytes += proximity_bytes(graph);
  if (settings.resolved.adversary == Adversary::iadvt) {
    bytes += sides * (table + kBasisBytes * graph.nodes) + kSearchNodeBytes * graph.nodes +
             table_bytes(kSearchThreadRows * backend.threads(), dim + 64) +
             (backend.is_device() ? table_bytes(graph.nodes, dim + 64) / 2 : 0);
  }
  return bytes;
}

std::unique_ptr<Trainer> make_pair_trainer(ResidentGraph& graph, const Settings& settings,
                                           SkipGramTables& tables) {
  return std::make_unique<PairTrainer>(graph, settings, tables);
}

}  // namespace advgpu
