#include "host/src/autoencoder/validation.hpp"

#include <algorithm>

namespace advgpu {

Validation::Validation(kernels::Arena arena, std::size_t edges, std::size_t non_edges)
    : backend_(arena.backend()),
      non_edges_(non_edges),
      ends_(arena, 2 * (edges + non_edges)),
      scores_(arena, edges + non_edges),
      sorted_(arena, 2 * non_edges),
      scratch_(arena, backend_.sort_scratch_bytes(non_edges, 32)),
      shares_(arena, edges) {
  if (edges == 0 || non_edges == 0)
    throw InputError("it takes both edges and non-edges to validate on");
}

void Validation::load(const ResidentGraph& graph, const LinkExamples& pairs) {
  const auto refuse = [&](std::size_t index, std::string_view cause) {
    const bool is_edge = index < pairs.edges.size();
    throw InputError(fmt::format("validation {} number {} {}", is_edge ? "edge" : "non-edge",
                                 1 + index - (is_edge ? 0 : pairs.edges.size()), cause));
  };
  const auto unordered = [](Edge edge) {
    return Edge{std::min(edge.source, edge.target), std::max(edge.source, edge.target)};
  };
  std::vector<Edge> held_out(pairs.edges.size());
  std::ranges::transform(pairs.edges, held_out.begin(), unordered);
  std::ranges::sort(held_out);
  for (std::size_t i = 0; i < non_edges_; ++i) {
    if (std::ranges::binary_search(held_out, unordered(pairs.non_edges[i])))
      refuse(held_out.size() + i, "is a validation edge too");
  }
  std::vector<NodeId> ends;
  for (const std::span<const Edge> list : {pairs.edges, pairs.non_edges}) {
    for (const auto [source, target] : list) {
      if (std::max(source, target) >= graph.nodes())
        refuse(ends.size() / 2, "is outside the graph");
      if (source == target) refuse(ends.size() / 2, "pairs a node with itself");
      ends.insert(ends.end(), {source, target});
    }
  }
  ends_.assign(ends);
  const auto fault = kernels::Buffer<std::uint64_t>::filled(backend_, 1, 0xFF);
  backend_.layers().for_each(scores_.size(),
                             kernels::CheckHeldOut{graph.forward(), ends_.data(), {fault.data()}});
  if (const std::uint64_t pair = fault.to_host()[0]; pair != kernels::FaultReport::kNone) {
    refuse(pair, "is an edge of the training graph; hold it out, as a split does");
  }
}

void Validation::score(const Tensor& vectors) const {
  const std::uint64_t edges = shares_.size();
  backend_.layers().for_each(scores_.size(), kernels::ScorePairs{vectors.shape, vectors.values,
                                                                 ends_.data(), scores_.data()});
  // The sort wants values too, which nothing reads.
  backend_.sort({scores_.data() + edges, ends_.data(), sorted_.data(), sorted_.data() + non_edges_,
                 non_edges_, 32, scratch_.data()});
  backend_.layers().for_each(
      edges, kernels::RankEdges{scores_.data(), edges, sorted_.data(), non_edges_, shares_.data()});
}

}  // namespace advgpu
