// The warp-per-pair baseline, with its pairs given free. Items are positive pairs, at W = 5 and K
// = 1.
#include "bench/kernels/hogwild.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "advgpu/tiles.hpp"
#include "bench/kernels/inputs.hpp"

namespace advgpu::bench {
namespace {

/// Each pair of a walk gets a negative of its own, from some other tile.
std::vector<std::array<NodeId, 3>> pairs_in_walk_order(const Matrix<NodeId>& tiles) {
  std::minstd_rand random(1);
  std::vector<std::array<NodeId, 3>> pairs;
  for (std::size_t tile = 0; tile < tiles.rows(); ++tile) {
    for (int a = 0; a < 40; ++a) {
      for (int b = std::max(a - 5, 0); b <= std::min(a + 5, 39); ++b) {
        const NodeId negative = tiles.row(random() % tiles.rows())[kTileWalk + random() % 24];
        const std::array pair{tiles.row(tile)[a], tiles.row(tile)[b], negative};
        if (a != b && std::ranges::count(pair, kNoNode) == 0) pairs.push_back(pair);
      }
    }
  }
  return pairs;
}

void hogwild(Run& run, bool shuffled) {
  const Graph& graph = large_graph(run.device());
  Matrix<NodeId> tiles(std::min<std::size_t>(graph.node_count(), 1 << 17), kTileColumns);
  sample_tiles(run.context(), {}, PreparedGraph(run.context(), graph), tiles.view());
  auto pairs = pairs_in_walk_order(tiles);
  if (shuffled) std::ranges::shuffle(pairs, std::mt19937_64(1));
  const auto resident =
      kernels::Buffer<NodeId>::copy_of(run.backend(), {pairs[0].data(), 3 * pairs.size()});
  const Resident<float> targets = random_rows(run, shape_of(graph, kHogwildDim), 1);
  const Resident<float> contexts = random_rows(run, shape_of(graph, kHogwildDim), 2);
  const auto train = [&] {
    launch_hogwild({resident.data(), pairs.size(), targets.view.data, contexts.view.data, 0.025F},
                   {run.stream()});
  };
  const auto margin = [&] {
    double sum = 0;
    for (std::size_t i = 0; i < pairs.size(); i += pairs.size() / 1000 + 1) {
      const std::vector<float> target = targets.row(pairs[i][0]);
      sum += dot_product(target, contexts.row(pairs[i][1])) -
             dot_product(target, contexts.row(pairs[i][2]));
    }
    return sum;
  };
  const double before = margin();
  train();
  check_result(margin() > before, "the positives did not gain on the negatives");
  const auto count = static_cast<double>(pairs.size());
  run.time({count, "pairs", count * 3 * 8 * kHogwildDim}, train);
}

const Benchmarks kHogwild([](const Suite& suite) {
  if (suite.device != Device::cuda) return;
  suite.add("hogwild", "shuffled", [](Run& run) { hogwild(run, true); });
  suite.add("hogwild", "walk_order", [](Run& run) { hogwild(run, false); });
});

}  // namespace
}  // namespace advgpu::bench
