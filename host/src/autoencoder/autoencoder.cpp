#include "advgpu/autoencoder.hpp"

#include <algorithm>
#include <cmath>

#include "host/src/api/distinct_views.hpp"
#include "host/src/autoencoder/encoder.hpp"
#include "host/src/autoencoder/fit_checks.hpp"
#include "host/src/autoencoder/memory.hpp"
#include "host/src/autoencoder/saved_run.hpp"
#include "host/src/autoencoder/settings.hpp"
#include "host/src/autoencoder/trainer.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/plans/weight_balance.hpp"
#include "host/src/text.hpp"

namespace advgpu {
namespace {

constexpr const char* kAutoencoderDiverged =
    "training diverged; lower the rate, or scale the features to unit rows";

Matrix<float> host_copy(kernels::Backend& backend, const Tensor& tensor) {
  Matrix<float> matrix(tensor.shape.nodes, tensor.shape.dim);
  copy_out(backend, tensor.values, tensor.shape.stride(), matrix.view());
  return matrix;
}

double total_row_length(kernels::Backend& backend, const Tensor& tensor) {
  const kernels::Buffer<float> norms(backend, tensor.shape.nodes);
  backend.row_norms(tensor.values, tensor.shape, norms.data());
  return sum_on_host(backend, norms.data(), norms.size());
}

void run_autoencoder_epochs(AutoencoderTrainer& trainer, std::uint32_t epochs_a_report,
                            const AutoencoderControl& control, CheckpointFile& file,
                            SavedAutoencoderRun& saved, AutoencoderModel& model) {
  const std::uint32_t epochs = model.options.epochs.value_or(0);
  const std::optional<std::uint32_t> patience = model.options.patience;
  std::vector<AutoencoderEpoch>& history = model.history;
  const auto report = [&] {
    if (!control.progress || control.progress(model.options, history)) return;
    saved.save(false);
    throw Cancelled("training was cancelled");
  };
  report();
  for (auto epoch = static_cast<std::uint32_t>(history.size()) + 1; epoch <= epochs; ++epoch) {
    if (patience && history.size() - model.epoch >= *patience) break;
    trainer.run_epoch();
    const bool saves = epoch != epochs && file.is_due(epoch);
    if (!patience && !saves && epoch % epochs_a_report != 0 && epoch != epochs) continue;
    trainer.extend(history);
    const AutoencoderEpoch& last = history.back();
    // Beyond this Adam's squared gradients overflow, and its steps stop.
    const bool sound = last.loss() < 1e15F;
    if (!sound) throw TrainingError(kAutoencoderDiverged);
    if (!patience || epoch == 1 || last.validation_auc > history[model.epoch - 1].validation_auc) {
      model.epoch = epoch;
      if (patience) trainer.keep_weights();
    }
    if (saves) file.try_saving([&] { saved.save(false); });
    report();
  }
  if (model.epoch != history.size()) trainer.restore_weights();
}

void require_same_columns(const Encoder& encoder, const ResidentFeatures& features,
                          const Names* names) {
  if (features.is_identity()) throw InputError("an encoder needs the nodes' features");
  if (features.columns() != encoder.weights[0].rows()) {
    throw InputError(fmt::format("the features have {} columns, but the encoder was trained on {}",
                                 features.columns(), encoder.weights[0].rows()));
  }
  for (std::size_t i = 0; names != nullptr && i < encoder.feature_names.size(); ++i) {
    if ((*names)[i] == encoder.feature_names[i]) continue;
    throw InputError(fmt::format("feature {} is {}, but the encoder was trained with {} there",
                                 i + 1, excerpt((*names)[i]), excerpt(encoder.feature_names[i])));
  }
}

}  // namespace

AutoencoderModel train_autoencoder(Context& context, const PreparedGraph& graph,
                                   const AutoencoderOptions& options, const AutoencoderData& data,
                                   const AutoencoderControl& control) {
  context.backend_for(KernelFamily::samples);  // That is where the graph was prepared.
  AutoencoderModel model{.options = resolve(options, data, graph.resident(context))};
  kernels::Backend& backend =
      context.backend_for(KernelFamily::autoencoders, model.options.dim.value_or(0));
  ResidentGraph& given = graph.resident(context);
  if (control.vectors.data != nullptr) {
    require_shape("the output", control.vectors, given.nodes(), model.options.dim.value_or(0));
    require_reachable(backend, control.vectors.memory);
  }
  CheckpointFile file(
      backend, {control.checkpoint, control.checkpoint_every, control.resume, control.save_failed},
      kAutoencoderKind);
  if (!options.weights && file.saved() != nullptr) {
    model.options.weights = read_edge_weights(*file.saved());
  }
  ResidentGraph& resident = given.with_weights(weights_of(model.options));
  require_autoencoder_memory(resident, model.options, data.features);
  AutoencoderTrainer trainer(resident, model.options, data);
  SavedAutoencoderRun saved(file, given, data, trainer, model);
  // A report waits for the device, which only a large graph's epoch is long enough to hide.
  const bool short_epochs = backend.is_device() && resident.nodes() < 100'000;
  run_autoencoder_epochs(trainer, short_epochs ? 10 : 1, control, file, saved, model);

  const Tensor& means = trainer.network().means();
  const double length = total_row_length(backend, means);
  if (!std::isfinite(length)) throw TrainingError(kAutoencoderDiverged);
  if (length < 1e-4 * resident.degrees().connected) {
    throw TrainingError("the vectors collapsed to zero; lower the decay or the rate");
  }
  require_features_fit(resident, model, means);
  if (control.vectors.data == nullptr) model.vectors = host_copy(backend, means);
  copy_out(backend, means.values, means.shape.stride(), control.vectors);
  if (model.options.unit_features) {
    model.encoder.unit_features = *model.options.unit_features;
    model.encoder.edge_weights = weights_of(model.options);
    if (data.features.column_names != nullptr)
      model.encoder.feature_names = *data.features.column_names;
    for (std::size_t layer = 0; layer < trainer.encoder_layers(); ++layer) {
      model.encoder.weights.push_back(host_copy(backend, trainer.network().weights()[layer]));
    }
  }
  save_or_throw_with(model, [&] { saved.save(true); });
  return model;
}

Matrix<float> embed(Context& context, const Encoder& encoder, const PreparedGraph& graph,
                    const FeatureView& features) {
  const Architecture architecture = architecture_of(encoder);
  kernels::Backend& backend = context.backend_for(KernelFamily::autoencoders, architecture.dim);
  const Adjacency& adjacency =
      graph.resident(context).with_weights(encoder.edge_weights).adjacency();
  const ResidentFeatures resident(backend, features, adjacency.nodes(), encoder.unit_features);
  require_same_columns(encoder, resident, features.column_names);
  const Network network(adjacency, resident, architecture);
  for (std::size_t layer = 0; layer < encoder.weights.size(); ++layer) {
    const Tensor& weights = network.weights()[layer];
    copy_in(backend, encoder.weights[layer].view(), weights.values, weights.shape.stride());
  }
  network.forward();
  if (!std::isfinite(total_row_length(backend, network.means()))) {
    throw InputError("the encoder gives vectors that are not finite for these features");
  }
  return host_copy(backend, network.means());
}

void propagate(Context& context, const PreparedGraph& graph, MatrixView<const float> rows,
               MatrixView<float> out) {
  kernels::Backend& backend = context.backend_for(KernelFamily::autoencoders, rows.columns);
  const Adjacency& adjacency = graph.resident(context).adjacency();
  const kernels::TableShape shape = table_shape("rows", rows);
  require_shape("rows", rows, adjacency.nodes(), shape.dim);
  require_shape("out", out, shape.nodes, shape.dim);
  DistinctViews().add("rows", rows).add("out", out);
  const Staged<const float> in = stage_table(backend, rows);
  const Staged<float> result = stage_table(backend, out, Contents::discard);
  const kernels::Work multiply = backend.layers().prepare(
      kernels::SparseProduct{adjacency.normalized.ref(), in.data(), result.data(), shape.dim});
  multiply();
  result.write_back();
}

double decoder_loss(Context& context, const DecoderOptions& options, const PreparedGraph& graph,
                    MatrixView<const float> vectors, MatrixView<float> gradient) {
  kernels::Backend& backend = context.backend_for(KernelFamily::autoencoders, vectors.columns);
  const Adjacency& adjacency = graph.resident(context).adjacency();
  const kernels::TableShape shape = table_shape("vectors", vectors);
  require_shape("vectors", vectors, adjacency.nodes(), shape.dim);
  require_shape("gradient", gradient, shape.nodes, shape.dim);
  DistinctViews().add("vectors", vectors).add("gradient", gradient);
  const Staged<const float> in = stage_table(backend, vectors);
  const Staged<float> out = stage_table(backend, gradient);
  const DeviceCursor cursor(backend, kernels::Cursor{.epoch = options.epoch});
  const auto losses = kernels::Buffer<float>::filled(backend, shape.nodes);
  // A loss only reads a tensor's values.
  const ReconstructionLoss loss(adjacency, options.decoder, {options.seed, cursor.get()},
                                {shape, const_cast<float*>(in.data()), out.data()}, losses.data());
  loss.add();
  out.write_back();
  return sum_on_host(backend, losses.data(), losses.size());
}

}  // namespace advgpu
