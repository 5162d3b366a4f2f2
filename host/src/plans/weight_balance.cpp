// The rule for balanced weights. docs/methods.md states it for users.
#include "host/src/plans/weight_balance.hpp"
#include "kernels/graphs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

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

struct NodeScratch {
  kernels::Buffer<double> sums;
  kernels::Buffer<double> inverse_degrees;
};

/// It covers the nodes that have an edge.
struct MeanWeightSpread {
  std::size_t nodes = 0;
  double median = 0;
  double upper_decile = 0;
};

MeanWeightSpread spread_of(const std::vector<double>& means) {
  constexpr std::size_t kMostSampled = 1 << 16;
  const std::size_t nodes = means.size() - std::ranges::count(means, 0.0);
  const std::size_t spacing = kernels::ceil_div(nodes, kMostSampled);
  std::vector<double> sample;
  std::size_t skipped = 0;
  for (const double mean : means) {
    if (mean == 0 || ++skipped < spacing) continue;
    sample.push_back(mean);
    skipped = 0;
  }
  const auto quantile = [&](std::ptrdiff_t tenths) {
    const auto place = sample.begin() + (std::ssize(sample) - 1) * tenths / 10;
    std::ranges::nth_element(sample, place);
    return *place;
  };
  return {nodes, quantile(5), quantile(9)};
}

/// For each node: its mean weight if each edge counts for 1 over its other end's degree, so that
/// edges to hubs hardly count.
std::vector<double> means_without_hubs(ResidentGraph& graph, NodeScratch& scratch) {
  kernels::Backend& backend = graph.backend();
  const kernels::Buffer<double>& sums = scratch.sums;
  const auto unweighted = [](kernels::GraphRef edges) {
    edges.weights = edges.mean_weights = nullptr;
    return edges;
  };
  backend.graphs().for_each(
      graph.nodes(),
      kernels::SumDegrees{unweighted(graph.forward()), unweighted(graph.reverse()), sums.data()});
  std::vector<double> means = sums.to_host();
  // As floats, their products with the weights are exact on every back end.
  for (double& degree : means) degree = kernels::inverse_or_zero(static_cast<float>(degree));
  scratch.inverse_degrees.assign(means);
  const auto sum_over = [&](const kernels::GraphRef& edges) {
    const kernels::ProximityRef rows{.reverse = edges,
                                     .inverse_strengths = scratch.inverse_degrees.data()};
    backend.graphs().for_each(graph.nodes(), kernels::SumColumns{rows, nullptr, sums.data()});
    return sums.to_host();
  };
  const auto sum_both_ways = [&](const kernels::GraphRef& out, const kernels::GraphRef& in) {
    std::vector<double> total = sum_over(out);
    if (out.directed) std::ranges::transform(total, sum_over(in), total.begin(), std::plus());
    return total;
  };
  means = sum_both_ways(graph.forward(), graph.reverse());
  std::ranges::transform(
      means, sum_both_ways(unweighted(graph.forward()), unweighted(graph.reverse())), means.begin(),
      [](double sum, double count) { return count > 0 ? sum / count : 0; });
  return means;
}

BalanceTolerance tolerance_for(ResidentGraph& graph, const MeanWeightSpread& spread,
                               NodeScratch& scratch) {
  // Several heavy hubs raise every node's mean, and then hardly stand out from the median.
  if (spread.median > 1.5 * spread_of(means_without_hubs(graph, scratch)).median) {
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
  kernels::Buffer<float> resident(arena, graph.nodes());
  NodeScratch scratch{{arena, graph.nodes()}, {arena, graph.nodes()}};
  arena.declare_host(graph.nodes() * (sizeof(float) + 5 * sizeof(double)));
  if (!arena.allocates()) return resident;

  std::vector<float> factors(graph.nodes(), 1);
  resident.assign(factors);
  BalanceTolerance tolerance;
  // Lightening a hub lowers its neighbours' means, and with them the median, so this takes rounds.
  for (int round = 0; round < kMostBalancingRounds; ++round) {
    backend.graphs().for_each(
        graph.nodes(),
        kernels::MeanScaledWeights{graph.forward(), reverse, resident.data(), scratch.sums.data()});
    const std::vector<double> means = scratch.sums.to_host();
    const MeanWeightSpread spread = spread_of(means);
    if (round == 0) tolerance = tolerance_for(graph, spread, scratch);
    const double lightest = spread.median / tolerance.ratio;
    const double heaviest = spread.median * tolerance.ratio;
    bool settled = true;
    for (NodeId node = 0; node < graph.nodes(); ++node) {
      const double tolerated = std::clamp(means[node], lightest, heaviest);
      if (means[node] == 0 || means[node] == tolerated) continue;
      // Each end of an edge takes the root, so that an edge between two heavy nodes is cut once.
      const double change = std::sqrt(tolerated / means[node]);
      settled = settled && std::max(change, 1 / change) < tolerance.settled_change;
      factors[node] = static_cast<float>(std::clamp(factors[node] * change, 1e-37, 1e37));
    }
    if (settled && round == 0) return {};
    if (settled) break;
    resident.assign(factors);
  }
  return resident;
}

}  // namespace advgpu
