#include "host/src/autoencoder/trainer.hpp"

#include <cmath>
#include <utility>

#include "host/src/autoencoder/settings.hpp"
#include "kernels/tables.hpp"

namespace advgpu {

AutoencoderTrainer::AutoencoderTrainer(ResidentGraph& graph, const ResidentFeatures& features,
                                       const AutoencoderOptions& options,
                                       const LinkExamples& validation)
    : arena_(graph.arena()),
      backend_(graph.backend()),
      seed_(options.seed),
      rate_(options.rate.value_or(0)),
      rate_drop_((rate_ - options.final_rate.value_or(rate_)) /
                 static_cast<float>(options.epochs.value_or(1))),
      encoder_layers_(!options.unit_features ? 0
                      : options.hidden       ? 2
                                             : 1),
      adjacency_(graph.adjacency()),
      network_(adjacency_, features, architecture_of(options)),
      round_state_(arena_),
      adam_(arena_, 1),
      losses_(arena_, std::size_t{kAuc} * graph.nodes()),
      // Two passes of the same length add up each figure.
      sums_(kernels::Buffer<double>::filled(
          arena_, kFigures * static_cast<std::size_t>(std::sqrt(graph.nodes())))),
      history_(arena_, options.epochs.value_or(0)),
      decoded_(is_variational(options.model) ? make_like(network_.vectors()) : network_.vectors()),
      contexts_(network_.vectors()),
      reconstruction_(adjacency_, options.decoder.value_or(Decoder::exact),
                      {seed_, round_state_.get()}, decoded_, losses(kReconstruction)) {
  if (has_walks(options.model))
    walks_.emplace(graph, options, EpochSeed{seed_, round_state_.get()});
  if (!validation.edges.empty() || !validation.non_edges.empty()) {
    validation_.emplace(arena_, validation.edges.size(), validation.non_edges.size());
    if (arena_.allocates()) validation_->load(graph, validation);
  }

  graph
      .degrees();  // The checks after training use the degrees, so a count of memory includes them.
  const bool paper = options.preset == Preset::paper;
  const std::vector<Tensor>& weights = network_.weights();
  for (std::size_t layer = 0; layer < weights.size(); ++layer) {
    // A node with neither features nor edges keeps a zero vector.
    const bool by_node = features.is_identity() && (layer == 0 || !paper);
    // Decay would hold the linear encoder's deviations at 1, which drowns rows of length 1.8.
    const bool decays = paper || layer == 0;
    add_parameter(weights[layer], by_node ? graph.degrees().relative.data() : nullptr,
                  decays ? options.decay.value_or(0) : 0);
    if (options.patience) kept_weights_.push_back(zeros(weights[layer].shape.elements()));
  }
  if (options.context_table.value_or(false)) {
    contexts_ = make_like(network_.vectors());
    add_parameter(contexts_, nullptr, 0);
  }
  if (arena_.allocates()) network_.forward();
}

void AutoencoderTrainer::start_from(const Matrix<float>& basis) {
  const Tensor& weights = network_.weights()[0];
  MatrixView<const float> leading = basis.view();
  leading.columns = std::min<std::size_t>(leading.columns, weights.shape.dim);
  copy_in(backend_, leading, weights.values, weights.shape.stride());
  network_.forward();
}

float* AutoencoderTrainer::zeros(std::uint64_t count) {
  return storage_.emplace_back(kernels::Buffer<float>::filled(arena_, count)).data();
}

Tensor AutoencoderTrainer::make_like(const Tensor& tensor) {
  return {tensor.shape, zeros(tensor.shape.elements()), zeros(tensor.shape.elements())};
}

// It starts as Glorot and Bengio's uniform draw, in all rows or where `trained_rows` is positive.
void AutoencoderTrainer::add_parameter(const Tensor& weights, const float* trained_rows,
                                       float decay) {
  const kernels::TableShape shape = weights.shape;
  const kernels::InitRows init{
      .rows = weights.values,
      .shape = shape,
      .degrees = trained_rows,
      .key = {seed_, kernels::Purpose::target_init, static_cast<std::uint32_t>(updates_.size())},
      .scale = std::sqrt(6 / static_cast<float>(shape.nodes + shape.dim))};
  if (arena_.allocates()) backend_.tables().for_each(init.count(), init);
  updates_.push_back({shape, weights.values, weights.gradient, zeros(shape.elements()),
                      zeros(shape.elements()), decay, adam_.data()});
}

void AutoencoderTrainer::clear_gradient(const Tensor& tensor) const {
  backend_.fill(tensor.gradient, 0, tensor.shape.elements() * sizeof(float));
}

void AutoencoderTrainer::find_gradients() {
  const Tensor& vectors = network_.vectors();
  const Tensor& log_deviations = network_.log_deviations();
  const std::uint32_t nodes = vectors.shape.nodes;
  losses_.fill();
  clear_gradient(vectors);
  if (log_deviations.values == nullptr) {
    reconstruction_.add();
  } else {
    clear_gradient(decoded_);
    backend_.layers().for_each(
        nodes, kernels::SampleRows{vectors.shape, vectors.values, log_deviations.values,
                                   decoded_.values, seed_, round_state_.get()});
    reconstruction_.add();
    backend_.layers().for_each(
        nodes, kernels::SampleGradient{
                   vectors.shape, vectors.values, log_deviations.values, decoded_.values,
                   decoded_.gradient, vectors.gradient, log_deviations.gradient,
                   static_cast<float>(1.0 / nodes / nodes), losses(kDivergence)});
  }
  if (contexts_.values != vectors.values) clear_gradient(contexts_);
  if (walks_) walks_->add(vectors, contexts_, losses(kWalks));
  network_.backward();
}

void AutoencoderTrainer::sum_figures() const {
  const auto parts = static_cast<std::uint32_t>(sums_.size() / kFigures);
  const auto sum = [&](Figure figure, const float* values, std::uint64_t count) {
    backend_.tables().for_each(
        parts,
        kernels::PartialSums{values, count, sums_.data() + std::size_t{figure} * parts, parts});
  };
  const std::uint32_t nodes = adjacency_.nodes();
  sum(kReconstruction, losses(kReconstruction), nodes);
  if (walks_) sum(kWalks, losses(kWalks), nodes);
  if (network_.log_deviations().values != nullptr) sum(kDivergence, losses(kDivergence), nodes);
  if (validation_) sum(kAuc, validation_->shares().data(), validation_->shares().size());
  static_assert(sizeof(AutoencoderEpoch) == kFigures * sizeof(float));
  backend_.layers().for_each(kFigures,
                             kernels::RecordEpoch{sums_.data(), parts, kFigures, round_state_.get(),
                                                  reinterpret_cast<float*>(history_.data())});
}

void AutoencoderTrainer::take_epoch() {
  backend_.layers().for_each(
      1, kernels::BeginEpoch{round_state_.get(), adam_.data(), rate_, rate_drop_});
  find_gradients();
  for (const kernels::AdamRows& update : updates_) {
    backend_.layers().for_each(update.shape.nodes, update);
  }
  network_.forward();
  if (validation_) validation_->score(network_.vectors());
  sum_figures();
}

// The first epoch runs unrecorded, so the vendor libraries finish starting up outside a capture.
void AutoencoderTrainer::run_epoch() {
  const kernels::NamedPhase phase(backend_, "epoch");
  ++epochs_run_;
  if (!std::exchange(started_, true)) return take_epoch();
  if (!replay_) replay_ = backend_.record([this] { take_epoch(); });
  replay_();
}

void AutoencoderTrainer::extend(std::vector<AutoencoderEpoch>& history) const {
  const std::size_t known = history.size();
  history.resize(epochs_run_);
  backend_.copy({history.data() + known, history_.data() + known,
                 (epochs_run_ - known) * sizeof(AutoencoderEpoch)});
}

double AutoencoderTrainer::total_length() const {
  float* const lengths = losses_.data();  // No epoch is under way, so their room is free.
  backend_.tables().row_norms(network_.vectors().values, network_.vectors().shape, lengths);
  return sum_on_host(backend_, lengths, adjacency_.nodes());
}

float AutoencoderTrainer::validation_auc(const Tensor& vectors) const {
  if (!validation_) return 0;
  validation_->score(vectors);
  const kernels::Buffer<float>& shares = validation_->shares();
  return static_cast<float>(sum_on_host(backend_, shares.data(), shares.size()));
}

void AutoencoderTrainer::list_state(StateList& state) const {
  for (std::size_t index = 0; index < updates_.size(); ++index) {
    const kernels::AdamRows& update = updates_[index];
    const auto add = [&](const char* name, float* table) {
      state.add(fmt::format("{}_{}", name, index), table, update.shape);
    };
    add(index < encoder_layers_ ? "weights" : "parameters", update.values);
    add("first_moments", update.first_moments);
    add("squares", update.second_moments);
    if (index < kept_weights_.size()) add("best", kept_weights_[index]);
  }
}

void AutoencoderTrainer::resume_at(std::uint32_t epochs) {
  epochs_run_ = epochs;
  round_state_.set({.epoch = epochs});
  network_.forward();
}

void AutoencoderTrainer::keep_weights() {
  for (std::size_t layer = 0; layer < network_.weights().size(); ++layer) {
    const Tensor& weights = network_.weights()[layer];
    backend_.copy({kept_weights_[layer], weights.values, weights.shape.elements() * sizeof(float)});
  }
}

void AutoencoderTrainer::restore_weights() {
  for (std::size_t layer = 0; layer < kept_weights_.size(); ++layer) {
    const Tensor& weights = network_.weights()[layer];
    backend_.copy({weights.values, kept_weights_[layer], weights.shape.elements() * sizeof(float)});
  }
  network_.forward();
}

}  // namespace advgpu
