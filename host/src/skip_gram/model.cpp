#include "host/src/skip_gram/model.hpp"

#include "host/src/skip_gram/health.hpp"
#include "host/src/skip_gram/train.hpp"
#include "kernels/tables.hpp"

namespace advgpu {

SkipGramModel::SkipGramModel(ResidentGraph& graph, const Settings& settings,
                             const TrainControl& control, const WarmRows& warm_rows,
                             WorkerGroup& group)
    : graph_(graph),
      settings_(settings),
      control_(control),
      warm_rows_(warm_rows),
      tables_(graph, settings, group),
      trainer_(
          (settings.on_tiles() ? make_tile_trainer : make_pair_trainer)(graph, settings, tables_)),
      state_(graph.backend()),
      aligned_(control.init != nullptr) {
  if (settings.spectral_rounds != 0) spectral_.emplace(graph, settings, tables_.shares());
  tables_.list_state(state_);
  trainer_->list_state(state_);
  warm_rows.start(state_, settings);
}

void SkipGramModel::advance(std::size_t /*last_epoch*/, const std::function<void()>& report) {
  const kernels::NamedPhase phase(graph_.backend(), "round");
  const auto epoch = static_cast<std::uint32_t>(history_.size());
  if (step_ == 0) {
    if (epoch == 0) start(report);
    radius_ = trainer_->begin_epoch(history_, [&](double search) {
      search_ = search;
      report();
    });
    search_.reset();
  }
  step_ = trainer_->run_round({.epoch = epoch,
                               .first_step = epoch * trainer_->epoch_steps() + step_,
                               .radius = radius_,
                               .lambda = settings_.is_adversarial(epoch) ? settings_.lambda : 0},
                              step_);
  if (step_ >= trainer_->epoch_steps()) end_epoch();
}

// A run that is stopped within this has taken no step, so resuming it begins the start again.
void SkipGramModel::start(const std::function<void()>& report) {
  if (!spectral_) return;
  kernels::Backend& backend = graph_.backend();
  // With one table, Adam's first moments lend their room.
  float* const other =
      state_.floats(settings_.one_table() ? "target_first_moments" : "context").data;
  spectral_->run(tables_.rows().target, other, [&](double done) {
    start_done_ = done;
    report();
  });
  if (settings_.one_table()) backend.fill(other, 0, tables_.shape().elements() * sizeof(float));
  if (!settings_.on_tiles()) return;
  for (const char* name : {"target_squares", "context_squares"}) {
    const MatrixView<float> squares = state_.floats(name);
    backend.tables().for_each(squares.rows, kernels::FillValues{squares.data, kSettledSquares});
  }
}

void SkipGramModel::end_epoch() {
  const Loss loss = trainer_->epoch_loss();
  const auto per_pair = [&](double sum) {
    return static_cast<float>(loss.pairs > 0 ? sum / loss.pairs : 0);
  };
  history_.push_back(
      {per_pair(loss.clean), per_pair(loss.adversarial), tables_.mean_norm(), radius_});
  step_ = 0;
  tables_.shares().group().together([&] { require_healthy(settings_, history_); });
  if (history_.size() == 1 && aligned_) warm_rows_.end_first_epoch(state_, settings_);
}

bool SkipGramModel::report() const {
  if (!control_.progress) return true;
  double fraction = 1;
  if (!is_finished()) {
    const std::uint64_t steps = trainer_->epoch_steps();
    const std::uint64_t done = history_.size() * steps + step_;
    const double searched = search_.value_or(done > settings_.clean_epochs * steps ? 1 : 0);
    // The spectral start takes about as long as half an epoch.
    const double start_steps = spectral_ ? static_cast<double>(steps) / 2 : 0;
    fraction =
        (static_cast<double>(done) + searched * trainer_->search_steps() +
         (done > 0 || search_ ? 1 : start_done_) * start_steps) /
        (static_cast<double>(settings_.epochs * steps) + trainer_->search_steps() + start_steps);
  }
  return control_.progress(
      {settings_.resolved, history_, fraction, warm_rows_.known(), warm_rows_.dropped(), search_});
}

Metrics SkipGramModel::metrics() const { return metrics_of(kSkipGramMetrics, history_); }

Facts SkipGramModel::facts() const {
  return {{"directed", graph_.forward().directed},
          {"step", step_},
          {"radius", radius_},
          {"aligned", aligned_}};
}

void SkipGramModel::resume(ModelReader& file) {
  history_ = file.history<EpochReport>(kSkipGramMetrics);
  step_ = file.fact<std::uint64_t>("step");
  radius_ = file.fact<float>("radius");
  aligned_ = file.fact<bool>("aligned");
  if (history_.size() > settings_.epochs || step_ >= trainer_->epoch_steps())
    file.fail("its epochs are not valid");
}

void SkipGramModel::make_vectors() {
  trainer_.reset();
  spectral_.reset();
  tables_.make_vectors(graph_, settings_.resolved.smoothing);
}

}  // namespace advgpu
