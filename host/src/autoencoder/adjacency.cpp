#include "host/src/autoencoder/adjacency.hpp"

#include <algorithm>
#include <numeric>

namespace advgpu {

double sum_on_host(kernels::Backend& backend, const float* values, std::uint64_t count) {
  const kernels::Buffer<double> sums(backend, std::min<std::uint64_t>(count, 4096));
  backend.for_each(sums.size(), kernels::PartialSums{values, count, sums.data(), sums.size()});
  const std::vector<double> parts = sums.to_host();
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

const Adjacency& ResidentGraph::adjacency() {
  if (!adjacency_) adjacency_ = std::make_shared<const Adjacency>(*this);
  return *adjacency_;
}

Adjacency::Adjacency(const ResidentGraph& graph) : backend(graph.backend()) {
  const kernels::GraphRef& edges = graph.forward();
  if (edges.directed) {
    throw OptionError(
        "an autoencoder scores a pair alike in both directions, so its graph must be undirected");
  }
  const std::uint64_t entries = graph.arcs() + graph.nodes();
  normalized = {graph.nodes(),
                {backend, graph.nodes() + std::size_t{1}},
                {backend, entries},
                {backend, entries},
                {backend, entries}};
  double mean_weight = 1;
  if (edges.weights != nullptr) {
    weights = {backend, entries};
    mean_weight =
        sum_on_host(backend, edges.weights, graph.arcs()) / static_cast<double>(graph.arcs());
  }
  const kernels::Buffer<float> scales(backend, graph.nodes());
  backend.layers().for_each(
      normalized.offsets.size(),
      kernels::PlaceAdjacencyRows{edges, mean_weight, normalized.offsets.data(), scales.data()});
  backend.layers().for_each(
      entries, kernels::FillAdjacency{edges, mean_weight, normalized.offsets.data(), scales.data(),
                                      normalized.sources.data(), normalized.indices.data(),
                                      normalized.values.data(), weights.data()});
}

}  // namespace advgpu
