#pragma once

#include <optional>
#include <vector>

#include "host/src/autoencoder/network.hpp"
#include "host/src/autoencoder/validation.hpp"
#include "host/src/autoencoder/walk_loss.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/run/state.hpp"

namespace advgpu {

/// All the state of an autoencoder's training. Between epochs, the network's outputs are those of
/// its current weights.
class AutoencoderTrainer {
 public:
  /// The options are resolved. It borrows the graph and the features.
  AutoencoderTrainer(ResidentGraph& graph, const ResidentFeatures& features,
                     const AutoencoderOptions& options, const LinkExamples& validation = {});
  AutoencoderTrainer(const AutoencoderTrainer&) = delete;
  AutoencoderTrainer& operator=(const AutoencoderTrainer&) = delete;

  /// Puts the leading columns of `basis` in the place of the first weights' random ones.
  void start_from(const Matrix<float>& basis);

  /// It does not wait, and nothing of the epoch passes through the host.
  void run_epoch();
  /// Adds the epochs that `history` lacks. Waits.
  void extend(std::vector<AutoencoderEpoch>& history) const;

  void list_state(StateList& state) const;
  /// Call it once that state has been restored.
  void resume_at(std::uint32_t epochs);

  /// With patience, these keep one copy of the weights, and go back to it.
  void keep_weights();
  void restore_weights();

  /// Returns the sum of the vectors' lengths. Waits.
  double total_length() const;
  /// Returns the AUC of any vectors on the validation pairs, or 0 if there are none. Waits.
  float validation_auc(const Tensor& vectors) const;

  /// The encoder has this many of the network's weights, from the first on. Without features it has
  /// none.
  std::size_t encoder_layers() const { return encoder_layers_; }
  const Network& network() const { return network_; }
  Network& network() { return network_; }
  /// What the last epoch drew, and the paper preset's context table.
  const Tensor& decoded() const { return decoded_; }
  const Tensor& contexts() const { return contexts_; }
  const ReconstructionLoss& reconstruction() const { return reconstruction_; }
  const std::optional<WalkLoss>& walks() const { return walks_; }

 private:
  /// In the order of AutoencoderEpoch.
  enum Figure : std::uint8_t { kReconstruction, kWalks, kDivergence, kAuc, kFigures };

  float* zeros(std::uint64_t count);
  Tensor make_like(const Tensor& tensor);
  float* losses(Figure figure) const {
    return losses_.data() + std::size_t{figure} * adjacency_.nodes();
  }
  void add_parameter(const Tensor& weights, const float* trained_rows, float decay);
  void clear_gradient(const Tensor& tensor) const;
  void find_gradients();
  void sum_figures() const;
  void take_epoch();

  kernels::Arena arena_;
  kernels::Backend& backend_;
  std::uint64_t seed_;
  float rate_;
  float rate_drop_;
  std::size_t encoder_layers_;
  std::uint32_t epochs_run_ = 0;
  bool started_ = false;
  const Adjacency& adjacency_;
  Network network_;
  ResidentRoundState round_state_;
  kernels::Buffer<kernels::Adam> adam_;
  kernels::Buffer<float> losses_;
  kernels::Buffer<double> sums_;
  kernels::Buffer<AutoencoderEpoch> history_;
  std::vector<kernels::Buffer<float>> storage_;
  Tensor decoded_;   // The vectors, or a variational model's sample.
  Tensor contexts_;  // The vectors, or the paper's own table.
  ReconstructionLoss reconstruction_;
  std::optional<WalkLoss> walks_;
  std::optional<Validation> validation_;
  std::vector<kernels::AdamRows> updates_;
  std::vector<float*> kept_weights_;
  kernels::Work replay_;
};

}  // namespace advgpu
