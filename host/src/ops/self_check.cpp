// Each check goes through the public calls, so it covers what a real run uses: the sort, the
// recorded graphs and the vendor's libraries too.
#include "host/src/ops/self_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "advgpu/autoencoder.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/neighbors.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "advgpu/train.hpp"

namespace advgpu {
namespace {

constexpr std::size_t kCheckedNodes = 40;

/// What a check computed. Each part is compared by itself.
using CheckResults = std::vector<std::vector<double>>;

template <typename T>
std::vector<double> as_doubles(const Matrix<T>& matrix) {
  return {matrix.values().begin(), matrix.values().end()};
}

Graph checked_graph(bool directed) {
  return generate_rmat({.nodes = kCheckedNodes,
                        .edges = 3 * kCheckedNodes,
                        .weighted = true,
                        .directed = directed,
                        .threads = 1});
}

Matrix<float> checked_rows(std::size_t rows, std::size_t columns) {
  Matrix<float> matrix(rows, columns);
  for (std::size_t i = 0; i < matrix.values().size(); ++i) {
    matrix.values()[i] = static_cast<float>(std::sin(static_cast<double>(i * i)));
  }
  return matrix;
}

CheckResults draw_samples(Context& context, std::uint32_t /*dim*/) {
  const Graph graph = checked_graph(true);
  const PreparedGraph prepared(context, graph);
  CheckResults results;
  Matrix<NodeId> tiles(kCheckedNodes, kTileColumns);
  for (const WalkLaw law : {WalkLaw{}, {.p = 0.5F, .q = 3, .plus = true, .restart = 0.1F}}) {
    sample_tiles(context, {law}, prepared, tiles.view());
    results.push_back(as_doubles(tiles));
  }
  Matrix<NodeId> pairs(kCheckedNodes, 3);
  sample_pairs(context, {.edges = true}, prepared, pairs.view());
  results.push_back(as_doubles(pairs));
  return results;
}

// A step of this size has lone rows, repeated rows and a hub's whole chunks.
CheckResults train_on_tiles(Context& context, std::uint32_t dim) {
  const Graph graph = checked_graph(false);
  return {as_doubles(
      train(context, graph, {.dim = dim, .epochs = 2, .clean_epochs = 1, .batch = 19}).vectors)};
}

CheckResults train_on_pairs(Context& context, std::uint32_t dim) {
  const Graph graph = checked_graph(false);
  CheckResults results;
  for (const Adversary adversary : {Adversary::advt, Adversary::iadvt}) {
    results.push_back(as_doubles(train(context, graph,
                                       {.adversary = adversary,
                                        .preset = Preset::paper,
                                        .dim = dim,
                                        .epochs = 2,
                                        .clean_epochs = 1,
                                        .window = 1,
                                        .length = 2,
                                        .batch = kCheckedNodes,
                                        .rate = 0.05F})
                                     .vectors));
  }
  return results;
}

CheckResults search_rows(Context& context, std::uint32_t dim) {
  const Matrix<float> rows = checked_rows(2 * kCheckedNodes, dim);
  const Neighbors found = neighbors(context, rows.view(), {.k = 3});
  return {as_doubles(found.nodes), as_doubles(found.distances)};
}

// The paper's model takes cuBLAS, cuSPARSE and the exact decoder; the default takes the rest.
CheckResults train_autoencoders(Context& context, std::uint32_t dim) {
  const Graph graph = checked_graph(false);
  const Matrix<float> features = checked_rows(kCheckedNodes, 8);
  CheckResults results;
  for (AutoencoderOptions options :
       {AutoencoderOptions{.model = Autoencoder::rwr_vgae, .preset = Preset::paper, .walks = 4},
        AutoencoderOptions{.decoder = Decoder::sampled}}) {
    options.dim = dim;
    options.epochs = 3;
    options.rate = 0.05F;
    options.length = 4;
    results.push_back(as_doubles(train(context, graph, options, {{features.view()}}).vectors));
  }
  return results;
}

struct FamilyCheck {
  CheckResults (*compute)(Context&, std::uint32_t dim);
  double tolerance;  ///< On a part's distance from the CPU's, relative to its size.
};

/// In the order of KernelFamily. Tensor cores round their inputs to 8 bits, and Adam's first steps
/// are the gradients' signs, which that rounding can flip.
constexpr FamilyCheck kFamilyChecks[] = {{draw_samples, 0},
                                         {train_on_tiles, 0.02},
                                         {train_on_pairs, 0.02},
                                         {search_rows, 1e-4},
                                         {train_autoencoders, 0.05}};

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
  const auto [compute, tolerance] = kFamilyChecks[static_cast<int>(family)];
  Context cpu({.device = Device::cpu, .threads = 1});
  const CheckResults expected = compute(cpu, dim);
  try {
    const CheckResults found = compute(context, dim);
    for (std::size_t part = 0; part < expected.size(); ++part) {
      const double distance = relative_distance(found[part], expected[part]);
      if (distance <= tolerance) continue;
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
