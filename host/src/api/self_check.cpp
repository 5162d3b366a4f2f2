// Each check goes through the public calls, so it covers what a real run uses: the sort, the
// recorded graphs and the vendor's libraries too.
#include "host/src/api/self_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "advgpu/autoencoder.hpp"
#include "advgpu/device_graph.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/neighbors.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "advgpu/train.hpp"

namespace advgpu {
namespace {

constexpr std::size_t kCheckedNodes = 40;

// How far a result may lie from the CPU's, relative to its size.
constexpr double kExact = 0;
constexpr double kFloatRounding = 1e-4;
/// Tensor cores round their inputs to 8 bits. And Adam's first steps are the gradients' signs, a
/// few of which any rounding can flip.
constexpr double kCoarseRounding = 0.02;

struct CheckResult {
  template <typename T>
  CheckResult(const Matrix<T>& matrix, double allowed)
      : values(matrix.values().begin(), matrix.values().end()), tolerance(allowed) {}

  std::vector<double> values;
  double tolerance;

  bool operator==(const CheckResult&) const = default;
};

using CheckResults = std::vector<CheckResult>;

Graph checked_graph(RmatOptions options) {
  options.edges = 3 * options.nodes;
  options.threads = 1;
  return generate_rmat(options);
}

/// Each row has a length of about 2.
Matrix<float> checked_rows(std::size_t rows, std::size_t columns) {
  Matrix<float> matrix(rows, columns);
  for (std::size_t i = 0; i < matrix.values().size(); ++i) {
    matrix.values()[i] = static_cast<float>(std::sin(static_cast<double>(i * i)) *
                                            std::sqrt(8. / static_cast<double>(columns)));
  }
  return matrix;
}

/// The list has repeats in both directions, self-loops and weights of zero.
CheckResult built_graph(Context& context) {
  constexpr std::size_t kNodes = 7;
  constexpr std::size_t kEdges = 60;
  std::vector<std::uint64_t> ids(2 * kEdges);
  std::vector<float> weights(kEdges);
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = i * i / 3 % 31 % kNodes;
  for (std::size_t i = 0; i < kEdges; ++i) weights[i] = static_cast<float>(i % 9) / 10;
  const EdgeListView list{kEdges, {ids.data()}, {ids.data() + kEdges}, {weights.data()}};
  const Graph graph = DeviceGraph(context, count_nodes(context, list), list).to_host();
  Matrix<double> arrays(3, 2 * kEdges);
  const auto keep = [&](std::size_t row, auto values) {
    std::copy_n(values.begin(), std::min(values.size(), arrays.columns()), arrays.row(row).begin());
  };
  keep(0, graph.offsets());
  keep(1, graph.neighbors());
  keep(2, graph.weights());
  return {arrays, kExact};
}

CheckResults draw_samples(Context& context, std::uint32_t /*dim*/) {
  CheckResults results{built_graph(context)};
  for (const bool plain : {true, false}) {
    const Graph graph =
        checked_graph({.nodes = kCheckedNodes, .weighted = !plain, .directed = !plain});
    const PreparedGraph prepared(context, graph);
    Matrix<NodeId> tiles(kCheckedNodes, kTileColumns);
    for (const WalkLaw law : {WalkLaw{}, {.p = 0.5F, .q = 3, .plus = !plain, .restart = 0.1F}}) {
      sample_tiles(context, {law}, prepared, tiles.view());
      results.emplace_back(tiles, kExact);
    }
    Matrix<NodeId> pairs(kCheckedNodes, 3);
    sample_pairs(context, {.edges = true}, prepared, pairs.view());
    results.emplace_back(pairs, kExact);
  }
  return results;
}

/// The start's kernels are the same for every width, so a narrow one keeps the check well posed.
CheckResult spectral_start_of(Context& context, Method model) {
  const Graph graph = checked_graph({.nodes = kCheckedNodes / 2});
  const SkipGramOptions options{.model = model,
                                .adversary = Adversary::none,
                                .dim = 8,
                                .epochs = 1,
                                .rate = 1e-6F,
                                .start = Start::spectral};
  return {train(context, graph, options).vectors, kCoarseRounding};
}

/// Rows without padding, as a caller's are, take other kernels than training's if they are
/// unaligned. `find(tables, gradients)` runs them.
template <typename Find>
CheckResult gradients_of_odd_rows(std::uint32_t dim, double tolerance, Find find) {
  const Matrix<float> rows = checked_rows(kCheckedNodes, dim - 1);
  Matrix<float> both(2 * kCheckedNodes, dim - 1);
  find(Tables<const float>{rows.view(), rows.view()},
       Tables<float>{{both.row(0).data(), kCheckedNodes, dim - 1},
                     {both.row(kCheckedNodes).data(), kCheckedNodes, dim - 1}});
  return {both, tolerance};
}

/// Its first nodes repeat, and its last occurs only once.
Matrix<NodeId> checked_batch(std::size_t rows, std::size_t columns) {
  Matrix<NodeId> batch(rows, columns);
  for (std::size_t i = 0; i < batch.values().size(); ++i)
    batch.values()[i] = i % (kCheckedNodes - 1);
  batch.values()[1] = kCheckedNodes - 1;
  return batch;
}

// Each step has lone rows, repeated rows and a hub's whole chunks. The round has 5,120 slots, since
// CUB sorts up to 4,864 with a kernel that no real graph would use.
CheckResults train_on_tiles(Context& context, std::uint32_t dim) {
  const Graph graph = checked_graph({.nodes = 80});
  const SkipGramOptions options{
      .dim = dim, .epochs = 2, .clean_epochs = 1, .batch = 16, .start = Start::random};
  return {{train(context, graph, options).vectors, kCoarseRounding},
          spectral_start_of(context, Method::deepwalk),
          gradients_of_odd_rows(dim, kCoarseRounding, [&](auto tables, auto gradients) {
            tile_gradients(context, {}, checked_batch(2, kTileColumns).view(), tables, gradients);
          })};
}

CheckResults train_on_pairs(Context& context, std::uint32_t dim) {
  const Graph graph = checked_graph({.nodes = kCheckedNodes, .weighted = true});
  CheckResults results{spectral_start_of(context, Method::line2),
                       gradients_of_odd_rows(dim, kFloatRounding, [&](auto tables, auto gradients) {
                         pair_gradients(context, {}, checked_batch(kCheckedNodes, 3).view(), tables,
                                        gradients);
                       })};
  for (const Adversary adversary : {Adversary::advt, Adversary::iadvt}) {
    const SkipGramOptions options{.adversary = adversary,
                                  .preset = Preset::paper,
                                  .dim = dim,
                                  .epochs = 2,
                                  .clean_epochs = 1,
                                  .window = 1,
                                  .length = 2,
                                  .batch = kCheckedNodes,
                                  .rate = 0.05F};
    results.emplace_back(train(context, graph, options).vectors, kCoarseRounding);
  }
  return results;
}

// Rounding may swap two neighbours that are almost equally near, so only distances are compared.
CheckResults search_rows(Context& context, std::uint32_t dim) {
  const Matrix<float> rows = checked_rows(2 * kCheckedNodes, dim);
  return {{neighbors(context, rows.view(), {.k = 3}).distances, kFloatRounding}};
}

/// Rounding may turn the vectors' axes, which leaves these dot products as they are.
Matrix<float> pair_scores(const Matrix<float>& vectors) {
  Matrix<float> scores(vectors.rows(), vectors.rows());
  for (std::size_t i = 0; i < scores.values().size(); ++i) {
    const std::span<const float> row = vectors.row(i / vectors.rows());
    scores.values()[i] =
        std::inner_product(row.begin(), row.end(), vectors.row(i % vectors.rows()).begin(), 0.0F);
  }
  return scores;
}

// The exact decoder is checked apart from training, where Adam would magnify its rounding.
CheckResults train_autoencoders(Context& context, std::uint32_t dim) {
  const Graph graph = checked_graph({.nodes = kCheckedNodes, .weighted = true});
  const PreparedGraph prepared(context, graph);
  const Matrix<float> features = checked_rows(kCheckedNodes, 8);
  CheckResults results;
  for (AutoencoderOptions options :
       {AutoencoderOptions{.model = Autoencoder::rwr_vgae, .preset = Preset::paper, .walks = 4},
        AutoencoderOptions{}}) {
    // Kept features need room for all their directions, or rounding would choose among them.
    const bool paper = options.preset == Preset::paper;
    options.dim = paper ? dim : std::max(dim, 32U);
    options.epochs = 3;
    options.rate = 0.05F;
    options.decoder = Decoder::sampled;
    options.length = 4;
    const Matrix<float> vectors =
        train_autoencoder(context, prepared, options, {{features.view()}}).vectors;
    results.emplace_back(pair_scores(vectors), kCoarseRounding);
  }
  Matrix<float> gradient(kCheckedNodes, dim);
  decoder_loss(context, {}, prepared, checked_rows(kCheckedNodes, dim).view(), gradient.view());
  results.emplace_back(gradient, kCoarseRounding);
  return results;
}

/// In the order of KernelFamily.
constexpr CheckResults (*kFamilyChecks[])(Context&, std::uint32_t dim) = {
    draw_samples, train_on_tiles, train_on_pairs, search_rows, train_autoencoders};

double relative_distance(const std::vector<double>& found, const std::vector<double>& expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference += (found[i] - expected[i]) * (found[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return std::sqrt(difference / size);
}

}  // namespace

std::string find_kernel_problem(Context& context, KernelFamily family, std::uint32_t dim) {
  const auto compute = kFamilyChecks[static_cast<int>(family)];
  Context cpu({.device = Device::cpu, .threads = 1});
  const CheckResults expected = compute(cpu, dim);
  try {
    const CheckResults found = compute(context, dim);
    for (std::size_t part = 0; part < expected.size(); ++part) {
      const double distance = relative_distance(found[part].values, expected[part].values);
      if (distance <= expected[part].tolerance) continue;
      return fmt::format("its results differ from the CPU's by {:.2g} of their size", distance);
    }
    return compute(context, dim) == found ? "" : "its results do not repeat";
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace advgpu
