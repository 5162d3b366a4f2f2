// The rule for balanced weights. docs/methods.md states it for users.
#include "host/src/plans/weight_balance.hpp"

#include <algorithm>
#include <utility>

#include "host/src/plans/reductions.hpp"
#include "kernels/graphs.hpp"
#include "kernels/tables.hpp"

namespace advgpu {
namespace {

/// A hub that outweighs all else a billion times needs about twenty.
constexpr int kMostBalancingRounds = 32;

struct BalanceTolerance {
  /// How many times a node's mean weight may differ from the median, and be left as it is.
  double ratio = 1;
  /// The rounds end once no factor would change by more than this.
  double settled_change = 1.1;
};

/// The quantiles of the nodes' mean weights come from a sample of at most this many.
constexpr std::uint64_t kMostSampledMeans = 1 << 16;

struct NodeScratch {
  kernels::Buffer<double> means;
  kernels::Buffer<std::uint64_t> ranks;
  kernels::Buffer<double> sample;
};

/// It covers the nodes that have an edge.
struct MeanWeightSpread {
  std::size_t nodes = 0;
  double median = 0;
  double upper_decile = 0;
};

MeanWeightSpread spread_of(kernels::Backend& backend, const NodeScratch& scratch) {
  const std::uint64_t nodes = count_positive(backend, scratch.means, scratch.ranks);
  const std::uint64_t spacing = kernels::ceil_div(nodes, kMostSampledMeans);
  std::vector<double> sample(nodes / spacing);
  backend.graphs().for_each(
      sample.size(), kernels::SampleMarked{scratch.means.data(), scratch.ranks.data(),
                                           scratch.means.size(), spacing, scratch.sample.data()});
  backend.copy({sample.data(), scratch.sample.data(), sample.size() * sizeof(double)});
  const auto quantile = [&](std::ptrdiff_t tenths) {
    const auto place = sample.begin() + (std::ssize(sample) - 1) * tenths / 10;
    std::ranges::nth_element(sample, place);
    return *place;
  };
  return {nodes, quantile(5), quantile(9)};
}

BalanceTolerance tolerance_for(ResidentGraph& graph, const MeanWeightSpread& spread,
                               double median_without_hubs) {
  // Several heavy hubs raise every node's mean, and then hardly stand out from the median.
  if (spread.median > 1.5 * median_without_hubs) {
    return {.ratio = 1, .settled_change = 1.005};
  }
  const double neighbors = static_cast<double>(graph.arcs()) * (graph.forward().directed ? 2 : 1) /
                           static_cast<double>(spread.nodes);
  // A hub that is joined to every node then holds about a fifth of each one's weight.
  const double by_density = std::clamp(neighbors / 5, 2., 8.);
  // Where many nodes are far from the median, as with heavy-tailed counts, that distance is noise.
  const double by_tail = 10 * spread.median / spread.upper_decile;
  return {.ratio = std::max(1., std::min(by_density, by_tail))};
}

}  // namespace

kernels::Buffer<float> balancing_factors(ResidentGraph& graph) {
  if (graph.forward().weights == nullptr) return {};
  kernels::Backend& backend = graph.backend();
  const kernels::NamedPhase phase(backend, "balance the weights");
  const kernels::GraphRef& reverse = graph.reverse();
  const kernels::Arena arena = graph.arena();
  const std::uint32_t nodes = graph.nodes();
  kernels::Buffer<float> factors(arena, nodes);
  kernels::Buffer<float> adjusted(arena, nodes);
  const NodeScratch scratch{
      {arena, nodes}, {arena, nodes}, {arena, std::min<std::uint64_t>(nodes, kMostSampledMeans)}};
  arena.declare_host(scratch.sample.size() * sizeof(double));
  if (!arena.allocates()) return factors;

  kernels::GraphKernels& graphs = backend.graphs();
  double* const means = scratch.means.data();
  graphs.for_each(nodes, kernels::MeansWithoutHubs{graph.forward(), reverse, means});
  const double median_without_hubs = spread_of(backend, scratch).median;
  backend.tables().for_each(nodes, kernels::FillValues{factors.data(), 1});
  BalanceTolerance tolerance;
  // Lightening a hub lowers its neighbours' means, and with them the median, so this takes rounds.
  for (int round = 0; round < kMostBalancingRounds; ++round) {
    graphs.for_each(nodes,
                    kernels::MeanScaledWeights{graph.forward(), reverse, factors.data(), means});
    const MeanWeightSpread spread = spread_of(backend, scratch);
    if (round == 0) tolerance = tolerance_for(graph, spread, median_without_hubs);
    graphs.for_each(nodes, kernels::AdjustFactors{means, spread.median / tolerance.ratio,
                                                  spread.median * tolerance.ratio, factors.data(),
                                                  adjusted.data(), means});
    const bool settled = largest_of(backend, scratch.means) < tolerance.settled_change;
    if (settled && round == 0) return {};
    if (settled) break;
    std::swap(factors, adjusted);
  }
  return factors;
}

}  // namespace advgpu
