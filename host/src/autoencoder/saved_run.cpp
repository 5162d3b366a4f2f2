#include "host/src/autoencoder/saved_run.hpp"

#include <algorithm>

#include "host/src/autoencoder/encoder.hpp"
#include "host/src/plans/weight_balance.hpp"

namespace advgpu {
namespace {

std::uint32_t hash_of(kernels::Backend& backend, const FeatureView& features) {
  std::uint32_t hash = 0;
  if (const auto* sparse = std::get_if<SparseMatrixView>(&features.matrix)) {
    const std::uint64_t entries = sparse->offsets[sparse->rows];
    hash = extend_checksum(hash, std::as_bytes(std::span(sparse->offsets, sparse->rows)));
    hash = extend_checksum(hash, std::as_bytes(std::span(sparse->indices, entries)));
    hash = extend_checksum(hash, std::as_bytes(std::span(sparse->values, entries)));
  } else if (const auto* dense = std::get_if<MatrixView<const float>>(&features.matrix)) {
    constexpr std::size_t kBlockFloats = std::size_t{1} << 20;
    const std::size_t block_rows = kernels::ceil_div(kBlockFloats, dense->columns);
    for (std::size_t first = 0; first < dense->rows; first += block_rows) {
      Matrix<float> block(std::min(block_rows, dense->rows - first), dense->columns);
      copy_out(backend, dense->row(first).data(), dense->stride, block.view());
      hash = extend_checksum(hash, std::as_bytes(block.values()));
    }
  }
  return hash;
}

}  // namespace

SavedAutoencoderRun::SavedAutoencoderRun(CheckpointFile& file, const ResidentGraph& graph,
                                         const AutoencoderData& data, AutoencoderTrainer& trainer,
                                         AutoencoderModel& model)
    : file_(file), model_(model), state_(graph.backend()) {
  if (!file.is_wanted()) return;
  if (data.features.column_names != nullptr) feature_names_ = *data.features.column_names;
  inputs_ = {
      {"graph", graph.fingerprint()},
      {"set of features", hash_of(graph.backend(), data.features)},
      {"validation set", extend_checksum(extend_checksum(0, std::as_bytes(data.validation.edges)),
                                         std::as_bytes(data.validation.non_edges))}};
  trainer.list_state(state_);
  if (file.saved() == nullptr) return;
  resume(*file.saved());
  file.restore(state_);
  trainer.resume_at(static_cast<std::uint32_t>(model.history.size()));
}

void SavedAutoencoderRun::resume(const ArchiveReader& saved) {
  saved.from_header([&](const ArchiveHeader& header) {
    if (!header.contains("inputs")) saved.fail("cannot resume: the file holds an encoder alone");
    for (const auto& input : inputs_.items()) {
      if (header.at("inputs").at(input.key()) == input.value()) continue;
      saved.fail("cannot resume: the checkpoint is from another " + input.key());
    }
    ArchiveHeader options = header.at("options");
    options["weights"] = kWeightsNames.at(static_cast<std::size_t>(read_edge_weights(saved)));
    file_.require_same_options(options, ArchiveHeader::parse(autoencoder_json(model_.options)));
    for (const ArchiveHeader& epoch : header.at("history")) {
      model_.history.push_back({epoch.at(0), epoch.at(1), epoch.at(2), epoch.at(3)});
    }
    model_.epoch = header.at("epoch");
  });
  if (model_.history.size() > model_.options.epochs || model_.epoch > model_.history.size() ||
      (model_.epoch == 0 && !model_.history.empty())) {
    saved.fail("its epochs are not valid");
  }
}

void SavedAutoencoderRun::save(bool finished) {
  if (!file_.is_wanted()) return;
  ArchiveHeader history = ArchiveHeader::array();
  for (const auto& [reconstruction, walks, divergence, validation_auc] : model_.history) {
    history.push_back({reconstruction, walks, divergence, validation_auc});
  }
  ArchiveHeader header =
      encoder_header(model_.options.unit_features.value_or(false), weights_of(model_.options));
  header.update({{"options", ArchiveHeader::parse(autoencoder_json(model_.options))},
                 {"inputs", inputs_},
                 {"history", history},
                 {"epoch", model_.epoch},
                 {"finished", finished}});
  file_.save(header, feature_names_, state_);
}

}  // namespace advgpu
