#pragma once

#include <span>
#include <vector>

#include "advgpu/autoencoder.hpp"
#include "host/src/autoencoder/resident_features.hpp"
#include "host/src/plans/decoder.hpp"

namespace advgpu {

/// A network as data. Its tensors are numbered: 0 is the features, and i + 1 is layer i's output.
struct Architecture {
  struct Step {
    Layer layer;
    std::size_t input;    ///< Only layers that weigh may read the features, or share an input.
    std::uint32_t width;  ///< The columns of the output, for a layer that weighs.
  };

  /// Adds layers that each read the one before, and the first of them tensor `input`. Each that
  /// weighs takes the next of `widths`. Returns the last one's output.
  std::size_t add_chain(std::size_t input, std::span<const Layer> layers,
                        std::span<const std::uint32_t> widths);

  std::vector<Step> steps;
  std::size_t vectors = 0;         ///< The tensor that holds the vectors.
  std::size_t log_deviations = 0;  ///< A variational encoder's second output; 0 for any other.
};

/// Returns the layers of the default preset's encoder, or of the paper's, which has a hidden layer.
std::vector<Layer> preset_layers(bool has_hidden_layer);
/// The options are resolved.
Architecture architecture_of(const AutoencoderOptions& options);

/// An architecture's layers, each with its gradient written out. It borrows what it is made from.
class Network {
 public:
  /// The weights start as zeros.
  Network(const Adjacency& adjacency, const ResidentFeatures& features,
          const Architecture& architecture);

  /// They are in the order of the layers.
  const std::vector<Tensor>& weights() const { return weights_; }
  const Tensor& vectors() const { return vectors_; }
  /// Its gradient overwrites its values. It has neither unless the encoder is variational.
  const Tensor& log_deviations() const { return log_deviations_; }
  /// Other products that run in turn with the layers' may share it.
  kernels::ProductWorkspace& workspace() { return workspace_; }

  void forward() const;
  /// Goes from the outputs' gradients to the weights'. It uses up what forward() left.
  void backward() const;

 private:
  /// A tensor with one use is not needed after it, so its gradient takes the place of its values.
  Tensor make(kernels::TableShape shape, int uses);
  Tensor weigh_features(std::uint32_t width, int uses);
  Tensor weigh(const Tensor& in, std::uint32_t width, int uses, bool adds_to_gradient);
  /// This is for the layers that have no weights.
  Tensor transform(Layer layer, const Tensor& in, int uses);

  const Adjacency& adjacency_;
  const ResidentFeatures& features_;
  kernels::LayerKernels& layers_;
  kernels::ProductWorkspace workspace_;
  std::vector<kernels::Buffer<float>> storage_;
  std::vector<Tensor> weights_;
  std::vector<kernels::Work> forward_;
  std::vector<kernels::Work> backward_;
  Tensor vectors_;
  Tensor log_deviations_;
};

}  // namespace advgpu
