#pragma once

#include "host/src/run/run.hpp"
#include "host/src/skip_gram/spectral_start.hpp"
#include "host/src/skip_gram/trainer.hpp"
#include "host/src/skip_gram/warm_rows.hpp"

namespace advgpu {

/// Skip-gram in training, by any method. It borrows its arguments.
class SkipGramModel final : public Trainable {
 public:
  SkipGramModel(ResidentGraph& graph, const Settings& settings, const TrainControl& control,
                const WarmRows& warm_rows, WorkerGroup& group);

  std::size_t finished_epochs() const override { return history_.size(); }
  bool is_finished() const override { return history_.size() >= settings_.epochs; }
  /// It takes one round.
  void advance(std::size_t last_epoch, const std::function<void()>& report) override;
  bool report() const override;
  const StateList& state() const override { return state_; }
  Metrics metrics() const override;
  Facts facts() const override;
  void resume(ModelReader& file) override;

  /// Takes the spectral start, if the run has one. The first advance() calls it.
  void start(const std::function<void()>& report);

  const std::vector<EpochReport>& history() const { return history_; }
  SkipGramTables& tables() { return tables_; }
  /// Whether the run holds a warm start to its earlier space.
  bool is_aligned() const { return aligned_; }
  /// Frees all but the target table, which then holds the vectors. The state is no longer valid.
  void make_vectors();

 private:
  void end_epoch();

  ResidentGraph& graph_;
  const Settings& settings_;
  const TrainControl& control_;
  const WarmRows& warm_rows_;
  SkipGramTables tables_;
  std::unique_ptr<Trainer> trainer_;
  std::optional<SpectralStart> spectral_;
  StateList state_;
  std::vector<EpochReport> history_;
  std::uint64_t step_ = 0;        ///< The steps done of the epoch under way.
  float radius_ = 0;              ///< That epoch's radius, once it has begun.
  std::optional<double> search_;  ///< The share done of iAdvT's search, while that runs.
  double start_done_ = 0;         ///< The share done of the spectral start, while that runs.
  bool aligned_;
};

}  // namespace advgpu
