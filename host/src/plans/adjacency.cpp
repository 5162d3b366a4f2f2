#include "host/src/plans/adjacency.hpp"

namespace advgpu {

Adjacency::Adjacency(const ResidentGraph& graph) : arena(graph.arena()) {
  const kernels::GraphRef& edges = graph.forward();
  if (edges.directed) {
    throw OptionError(
        "an autoencoder scores a pair alike in both directions, so its graph must be undirected");
  }
  const std::uint64_t entries = graph.arcs() + graph.nodes();
  normalized = {arena, graph.nodes(), graph.nodes(), entries};
  weights = {arena, edges.weights != nullptr ? entries : 0};
  const kernels::Buffer<float> scales(arena, graph.nodes());
  if (!arena.allocates()) return;

  kernels::Backend& backend = arena.backend();
  const double mean_weight =
      edges.weights == nullptr
          ? 1
          : sum_on_host(backend, edges.weights, graph.arcs()) / static_cast<double>(graph.arcs());
  backend.layers().for_each(
      normalized.offsets.size(),
      kernels::PlaceAdjacencyRows{edges, mean_weight, normalized.offsets.data(), scales.data()});
  backend.layers().for_each(
      entries, kernels::FillAdjacency{edges, mean_weight, normalized.offsets.data(), scales.data(),
                                      normalized.sources.data(), normalized.indices.data(),
                                      normalized.values.data(), weights.data()});
}

}  // namespace advgpu
