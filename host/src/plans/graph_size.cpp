// How large a graph is, and how much memory its ResidentGraph takes.
#include <algorithm>

#include "advgpu/memory.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu {
namespace {

/// More than any machine holds, and few enough that no count of bytes overflows.
constexpr std::uint64_t kMostEdges = std::uint64_t{1} << 48;

std::uint64_t arcs_of(const GraphSize& graph) { return graph.edges * (graph.directed ? 1 : 2); }

}  // namespace

void require_valid(const GraphSize& graph) {
  require_range("the number of nodes", graph.nodes, 1, kMaxNodes);
  require_range("the number of edges", graph.edges, 0, kMostEdges);
}

void require_offsets(const kernels::Backend& backend, const CsrView& view) {
  require_reachable(backend, view.memory);
  require_range("the number of nodes", view.nodes, 1, kMaxNodes);
  if (std::visit([](auto* offsets) { return offsets == nullptr; }, view.offsets)) {
    throw InputError("the CSR graph has no offsets array");
  }
}

GraphSize size_of(kernels::Backend& backend, const CsrView& view) {
  require_offsets(backend, view);
  const std::uint64_t arcs = std::visit(
      [&]<typename Offset>(const Offset* offsets) {
        Offset last = 0;
        backend.copy({&last, offsets + view.nodes, sizeof(last)});
        return std::uint64_t{last};
      },
      view.offsets);
  const GraphSize size{view.nodes, view.directed ? arcs : arcs / 2, view.directed,
                       view.weights != nullptr};
  require_valid(size);
  return size;
}

GraphBytes resident_graph_bytes(const GraphSize& graph, bool copied, Weights weights) {
  const std::uint64_t arcs = arcs_of(graph);
  const std::uint64_t directions = graph.directed ? 2 : 1;
  const std::uint64_t owned_lists = (copied ? 1 : 0) + (graph.directed ? 1 : 0);
  GraphBytes bytes{.kept = directions * (graph.nodes + 1) * sizeof(std::uint64_t) +
                           owned_lists * arcs * sizeof(NodeId)};
  if (graph.weighted) {
    // Balancing copies the weights that would have been borrowed.
    bytes.weights =
        (weights == Weights::balanced ? directions : owned_lists) * arcs * sizeof(float);
    bytes.kept += bytes.weights +
                  directions * (arcs * sizeof(kernels::AliasEntry) + graph.nodes * sizeof(float));
  }
  // The sort's keys, values and scratch, of which a weighted graph's later alias table covers half.
  bytes.peak = bytes.kept + (graph.directed ? arcs * (graph.weighted ? 9 : 17) : 0);
  return bytes;
}

std::uint64_t balanced_graph_bytes(const GraphSize& graph, Weights weights) {
  if (!graph.weighted || weights == Weights::as_given) return 0;
  return arcs_of(graph) * (sizeof(float) + sizeof(kernels::AliasEntry)) +
         graph.nodes * sizeof(float);
}

std::uint64_t proximity_bytes(const GraphSize& graph) {
  constexpr std::uint64_t kNodeBytes = 3 * sizeof(double) + sizeof(std::uint32_t);
  constexpr std::uint64_t kMostPartialMaxima = 1 << 18;
  const std::uint64_t hubs = std::min({ResidentGraph::kMostHubs, std::uint64_t{graph.nodes},
                                       4 * graph.edges / ResidentGraph::kLeastHubDegree});
  return kNodeBytes * graph.nodes + hubs * hubs * sizeof(float) +
         std::min(arcs_of(graph), kMostPartialMaxima) * sizeof(double);
}

}  // namespace advgpu
