#include "host/src/autoencoder/network.hpp"

#include <algorithm>

#include "host/src/autoencoder/settings.hpp"

namespace advgpu {
namespace {

/// A tensor with at least two uses keeps its values while its gradient is written.
constexpr int kTwoUses = 2;

std::vector<int> count_uses(const Architecture& architecture) {
  std::vector<int> uses(architecture.steps.size() + 1);
  // A layer that weighs reads its input again for its weights' gradient, and each loss reads the
  // vectors while it adds to their gradient.
  for (const auto& step : architecture.steps)
    uses[step.input] += step.layer == Layer::weigh ? kTwoUses : 1;
  uses[architecture.vectors] += kTwoUses;
  return uses;
}

}  // namespace

std::size_t Architecture::add_chain(std::size_t input, std::span<const Layer> layers,
                                    std::span<const std::uint32_t> widths) {
  auto width = widths.begin();
  for (const Layer layer : layers) {
    steps.push_back({layer, input, layer == Layer::weigh ? *width++ : 0});
    input = steps.size();
  }
  return input;
}

std::vector<Layer> preset_layers(bool has_hidden_layer) {
  using enum Layer;
  if (has_hidden_layer) return {weigh, propagate, rectify, weigh, propagate};
  return {weigh, normalize, propagate, propagate};
}

Architecture architecture_of(const AutoencoderOptions& options) {
  using enum Layer;
  // Decay leaves the layers' output with few directions, so further columns go to kept features.
  constexpr std::uint32_t kMostLearned = 64;
  const std::uint32_t width = options.dim.value_or(0);
  const std::array dim{options.keep_features == true ? std::min(width, kMostLearned) : width};
  Architecture network;
  network.vectors = network.add_chain(0, preset_layers(options.hidden.has_value()),
                                      std::array{options.hidden.value_or(dim[0]), dim[0]});
  if (!is_variational(options.model)) return network;
  constexpr std::size_t kRectified = 3;
  network.log_deviations = options.hidden
                               ? network.add_chain(kRectified, std::array{weigh, propagate}, dim)
                               : network.add_chain(0, std::array{weigh, propagate, propagate}, dim);
  return network;
}

Network::Network(const Adjacency& adjacency, const ResidentFeatures& features,
                 const Architecture& architecture)
    : adjacency_(adjacency),
      features_(features),
      layers_(adjacency.arena.backend().layers()),
      workspace_(adjacency.arena) {
  const std::vector<int> uses = count_uses(architecture);
  std::vector<Tensor> tensors(1);
  for (const auto [layer, input, width] : architecture.steps) {
    const int own_uses = uses[tensors.size()];
    // Going backward, a later layer with the same input has written to its gradient already.
    const auto later = std::span(architecture.steps).subspan(tensors.size());
    const bool adds = std::ranges::count(later, input, &Architecture::Step::input) != 0;
    tensors.push_back(layer != Layer::weigh ? transform(layer, tensors[input], own_uses)
                      : input == 0          ? weigh_features(width, own_uses)
                                            : weigh(tensors[input], width, own_uses, adds));
  }
  vectors_ = tensors[architecture.vectors];
  log_deviations_ = tensors[architecture.log_deviations];
}

void Network::forward() const {
  for (const kernels::Work& layer : forward_) layer();
}

void Network::backward() const {
  for (std::size_t layer = backward_.size(); layer-- > 0;) backward_[layer]();
}

Tensor Network::make(kernels::TableShape shape, int uses) {
  const auto zeros = [&] {
    return storage_.emplace_back(kernels::Buffer<float>::filled(adjacency_.arena, shape.elements()))
        .data();
  };
  float* const values = zeros();
  return {shape, values, uses >= kTwoUses ? zeros() : values};
}

Tensor Network::weigh_features(std::uint32_t width, int uses) {
  const Tensor weights = weights_.emplace_back(make({features_.columns(), width}, kTwoUses));
  if (features_.is_identity()) return weights;
  const Tensor out = make({adjacency_.nodes(), width}, uses);
  forward_.push_back(features_.product(false, weights.values, out.values, width, workspace_));
  backward_.push_back(features_.product(true, out.gradient, weights.gradient, width, workspace_));
  return out;
}

Tensor Network::weigh(const Tensor& in, std::uint32_t width, int uses, bool adds_to_gradient) {
  using kernels::Transposed;
  const Tensor weights = weights_.emplace_back(make({in.shape.dim, width}, kTwoUses));
  const Tensor out = make({in.shape.nodes, width}, uses);
  const auto product = [&](const kernels::DenseProduct& job) {
    return layers_.prepare(job, workspace_);
  };
  forward_.push_back(product({in.values, weights.values, out.values, out.shape, in.shape.dim}));
  backward_.push_back(product({in.values, out.gradient, weights.gradient, weights.shape,
                               in.shape.nodes, Transposed::left}));
  backward_.push_back(product({out.gradient, weights.values, in.gradient, in.shape, width,
                               Transposed::right, adds_to_gradient}));
  return out;
}

Tensor Network::transform(Layer layer, const Tensor& in, int uses) {
  constexpr float kLength = 1.8F;  // This is Ahn and Kim's choice.
  const Tensor out = make(in.shape, uses);
  const auto each_row = [&](const kernels::LayerOp& op) -> kernels::Work {
    return [&layers = layers_, nodes = in.shape.nodes, op] { layers.for_each(nodes, op); };
  };
  if (layer == Layer::propagate) {
    forward_.push_back(adjacency_.propagation(in.values, out.values, in.shape.dim, workspace_));
    backward_.push_back(
        adjacency_.propagation(out.gradient, in.gradient, in.shape.dim, workspace_));
  } else if (layer == Layer::normalize) {
    forward_.push_back(each_row(kernels::NormalizeRows{in.shape, in.values, out.values, kLength}));
    backward_.push_back(each_row(
        kernels::NormalizeGradient{in.shape, in.values, out.gradient, in.gradient, kLength}));
  } else {
    forward_.push_back(each_row(kernels::Rectify{in.shape, in.values, out.values}));
    backward_.push_back(
        each_row(kernels::RectifyGradient{in.shape, in.values, out.gradient, in.gradient}));
  }
  return out;
}

}  // namespace advgpu
