// A training loop made of plans: adversarial DeepWalk, with a radius that grows over the epochs and
// SGD in place of Adagrad. Its tables are host memory, so it takes the CPU. recorded_loop.cpp has a
// loop for a GPU.
#include <advgpu/evaluate.hpp>
#include <advgpu/generate.hpp>
#include <advgpu/split.hpp>
#include <advgpu/tiles.hpp>
#include <iostream>
#include <random>
#include <utility>

namespace {

constexpr std::size_t kDim = 32;
constexpr std::size_t kTilesInStep = 50;
constexpr std::uint32_t kEpochs = 8;
constexpr float kRate = 0.01F;

struct Table {
  explicit Table(std::size_t nodes) : rows(nodes, kDim), gradient(nodes, kDim) {}

  void descend() {
    for (std::size_t i = 0; i < rows.values().size(); ++i) {
      rows.values()[i] -= kRate * std::exchange(gradient.values()[i], 0);
    }
  }

  advgpu::Matrix<float> rows;
  advgpu::Matrix<float> gradient;
};

}  // namespace

int main() try {
  const advgpu::Split split = advgpu::split_edges(advgpu::generate_planted().graph);
  const std::size_t nodes = split.train.node_count();
  advgpu::Context context({.device = advgpu::Device::cpu});
  const advgpu::PreparedGraph graph(context, split.train);

  Table targets(nodes);
  Table contexts(nodes);
  std::mt19937 random(1);
  std::uniform_real_distribution<float> start(-0.1F, 0.1F);
  for (float& value : targets.rows.values()) value = start(random);

  advgpu::Matrix<advgpu::NodeId> tiles(kTilesInStep, advgpu::kTileColumns);
  advgpu::SampleTilesPlan sampler(context, {}, graph);
  advgpu::TileGradientsPlan loss(context, {}, {.nodes = nodes, .dim = kDim, .batch = kTilesInStep});
  for (std::uint32_t epoch = 0; epoch < kEpochs; ++epoch) {
    loss.set_adversary(0.2F * static_cast<float>(epoch) / kEpochs, 1);
    for (std::uint64_t walk = 0; walk < nodes; walk += kTilesInStep) {
      sampler.run(tiles.view());
      loss.run(tiles.view(), {targets.rows.view(), contexts.rows.view()},
               {targets.gradient.view(), contexts.gradient.view()});
      context.wait();
      targets.descend();
      contexts.descend();
    }
  }

  const auto scores =
      advgpu::evaluate_links(targets.rows.view(), {split.test.edges, split.test.non_edges});
  std::cout << "AUC on held-out edges: " << scores.auc << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
