// The one loop over epochs, for every skip-gram method and back end.
#include "advgpu/train.hpp"

#include <optional>

#include "host/src/checks.hpp"
#include "host/src/skip_gram/health.hpp"
#include "host/src/skip_gram/memory.hpp"
#include "host/src/skip_gram/run_record.hpp"
#include "host/src/skip_gram/trainer.hpp"
#include "host/src/skip_gram/warm_rows.hpp"

namespace advgpu {
namespace {

class SkipGramRun {
 public:
  SkipGramRun(ResidentGraph& graph, const Settings& settings, SkipGramTables& tables,
              const TrainControl& control, const WarmRows& warm_rows, CheckpointFile& file,
              const Names& names, RunRecord& run)
      : backend_(graph.backend()),
        settings_(settings),
        tables_(tables),
        control_(control),
        file_(file),
        names_(names),
        run_(run),
        warm_rows_(warm_rows),
        trainer_(
            (settings.on_tiles() ? make_tile_trainer : make_pair_trainer)(graph, settings, tables)),
        state_(graph.backend()) {
    tables.list_state(state_);
    trainer_->list_state(state_);
    warm_rows.start(state_, settings);
    file.restore(state_);
  }

  void run_epochs() {
    while (run_.history.size() < settings_.epochs) {
      run_epoch();
      require_healthy(settings_, run_.history);
      const std::size_t done = run_.history.size();
      if (done == 1 && run_.aligned) warm_rows_.end_first_epoch(state_, settings_);
      if (done < settings_.epochs && file_.is_due(done)) file_.try_saving([this] { save(); });
    }
  }

  void save_finished(MatrixView<float> vectors) {
    if (!run_.options.raw) state_.add("vectors", vectors);
    save();
  }

 private:
  void save() { file_.save(to_header(run_), names_, state_); }

  void run_epoch() {
    const kernels::NamedPhase phase(backend_, "epoch");
    const auto epoch = static_cast<std::uint32_t>(run_.history.size());
    const std::uint64_t steps = trainer_->epoch_steps();
    while (run_.step < steps) {
      const std::uint64_t first_step = epoch * steps + run_.step;
      report(first_step);
      if (run_.step == 0) {
        run_.radius =
            trainer_->begin_epoch(run_.history, [&](double search) { report(first_step, search); });
      }
      run_.step =
          trainer_->run_round({.epoch = epoch,
                               .first_step = first_step,
                               .radius = run_.radius,
                               .lambda = settings_.is_adversarial(epoch) ? settings_.lambda : 0},
                              run_.step);
    }
    const Loss loss = trainer_->epoch_loss();
    const auto per_pair = [&](double sum) {
      return static_cast<float>(loss.pairs > 0 ? sum / loss.pairs : 0);
    };
    run_.history.push_back(
        {per_pair(loss.clean), per_pair(loss.adversarial), tables_.mean_norm(), run_.radius});
    run_.step = 0;
  }

  void report(std::uint64_t steps_done, std::optional<double> search = {}) {
    if (!control_.progress) return;
    const std::uint64_t steps = trainer_->epoch_steps();
    const double searched = search.value_or(steps_done > settings_.clean_epochs * steps ? 1 : 0);
    const double fraction =
        (static_cast<double>(steps_done) + searched * trainer_->search_steps()) /
        (static_cast<double>(settings_.epochs * steps) + trainer_->search_steps());
    if (control_.progress({run_.options, run_.history, fraction, warm_rows_.known(),
                           warm_rows_.dropped(), search})) {
      return;
    }
    save();
    throw Cancelled("training was cancelled");
  }

  kernels::Backend& backend_;
  const Settings& settings_;
  SkipGramTables& tables_;
  const TrainControl& control_;
  CheckpointFile& file_;
  const Names& names_;
  RunRecord& run_;
  const WarmRows& warm_rows_;
  std::unique_ptr<Trainer> trainer_;
  StateList state_;
};

Model train_skip_gram(Context& context, const CsrView& view, ResidentGraph::Trust trust,
                      const Names& names, const SkipGramOptions& options,
                      const TrainControl& control) {
  validate(options);
  kernels::Backend& backend = context.backend_for(
      trains_on_tiles(options) ? KernelFamily::tiles : KernelFamily::pairs, options.dim);
  for (const MatrixView<float>& output : {control.vectors, control.context_vectors}) {
    if (output.data == nullptr) continue;
    require_shape("the output", output, view.nodes, options.dim);
    require_reachable(backend, output.memory);
  }
  CheckpointFile file(
      backend, {control.checkpoint, control.checkpoint_every, control.resume, control.save_failed},
      kSkipGramKind);
  const WarmRows warm_rows(backend, control, names, options.dim);
  const SkipGramOptions inherited = with_saved_defaults(options, file);
  require_skip_gram_memory(backend, view, inherited, control);
  ResidentGraph graph(backend, view, trust);
  const std::uint64_t graph_fingerprint = file.is_wanted() ? graph.fingerprint() : 0;
  if (weights_of(inherited) == Weights::balanced) graph.balance_weights();
  Settings settings =
      resolve(inherited, graph, 1 - static_cast<double>(warm_rows.known()) / graph.nodes());
  // Smoothing would take the result out of the space of vectors that were never smoothed.
  if (warm_rows.starts_from_raw_vectors() && !settings.resolved.raw) {
    settings.resolved.smoothing = inherited.smoothing.value_or(0);
  }
  RunRecord run{settings.resolved, view.directed, graph_fingerprint};
  run.aligned = control.init != nullptr;
  if (file.is_wanted()) {
    run.init_fingerprint = warm_rows.fingerprint();
    run.given = given_options(options);
    resume_record(run, names, file);
  }
  if (!settings.reads_weights()) graph.drop_weights();

  SkipGramTables tables(graph, settings);
  std::optional<SkipGramRun> training;
  training.emplace(graph, settings, tables, control, warm_rows, file, names, run).run_epochs();
  const std::size_t stride = tables.shape().stride();
  Model model{.options = run.options,
              .history = run.history,
              .warm_nodes = warm_rows.known(),
              .dropped_nodes = warm_rows.dropped()};
  if (control.return_contexts) model.context_vectors = {view.nodes, options.dim};
  for (const MatrixView<float>& out : {control.context_vectors, model.context_vectors.view()}) {
    if (out.data != nullptr) copy_out(backend, tables.rows().context, stride, out);
  }
  if (!file.is_wanted()) {  // Nothing is left to save, so the vectors can have its room.
    training.reset();
    tables.release_contexts();
  }

  if (control.vectors.data == nullptr) model.vectors = {view.nodes, options.dim};
  const MatrixView<float> vectors =
      control.vectors.data != nullptr ? control.vectors : model.vectors.view();
  if (const std::optional<float> smoothing = model.options.smoothing) {
    tables.write_vectors(graph, *smoothing, vectors);
    if (run.aligned) warm_rows.align(vectors, settings);
    warm_rows.restore_frozen(vectors);
  } else {
    copy_out(backend, tables.rows().target, stride, vectors);
  }
  if (training) save_or_throw_with(model, [&] { training->save_finished(vectors); });
  // The work is done, so it is too late to cancel.
  if (control.progress) {
    control.progress({model.options, model.history, 1, model.warm_nodes, model.dropped_nodes});
  }
  return model;
}

}  // namespace

Model train(Context& context, const Graph& graph, const SkipGramOptions& options,
            const TrainControl& control) {
  return train_skip_gram(context, graph.view(), ResidentGraph::Trust::already_checked,
                         graph.names(), options, control);
}

Model train(Context& context, const CsrView& graph, const SkipGramOptions& options,
            const TrainControl& control) {
  require_range("the number of nodes", graph.nodes, 1, kMaxNodes);
  const bool named = !control.checkpoint.empty() || control.init != nullptr;
  const Names names = Names::numbered(named ? graph.nodes : 0);
  return train_skip_gram(context, graph, ResidentGraph::Trust::check, names, options, control);
}

}  // namespace advgpu
