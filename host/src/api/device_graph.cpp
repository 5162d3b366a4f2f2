// Builds the CSR arrays with stable radix sorts and one scan. An undirected edge is sorted and
// merged once, from its lower end, and only then mirrored.
#include "advgpu/device_graph.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <utility>

#include "host/src/graph/edge_faults.hpp"
#include "host/src/plans/arcs.hpp"
#include "host/src/plans/reductions.hpp"
#include "host/src/plans/staged.hpp"
#include "host/src/system/host_memory.hpp"

namespace advgpu {
namespace {

template <typename... Types>
bool has_data(const EdgeColumn<Types...>& column) {
  return std::visit([](auto* data) { return data != nullptr; }, column.data);
}

/// A caller's column where the back end can read it: in place, or as a copy of all that it spans.
template <typename Column>
class StagedColumn {
 public:
  StagedColumn(kernels::Backend& backend, const Column& column, std::size_t count)
      : backend_(backend), column_(column) {
    if (count == 0 || !has_data(column)) return;
    require_reachable(backend, column.memory);
    if ((column.memory == Memory::device) == backend.is_device()) return;
    const std::ptrdiff_t last = static_cast<std::ptrdiff_t>(count - 1) * column.stride;
    const std::ptrdiff_t lowest = std::min<std::ptrdiff_t>(last, 0);
    std::visit(
        [&]<typename T>(const T*& data) {
          copy_ = {backend, (std::abs(last) + 1) * sizeof(T)};
          backend.copy({copy_.data(), data + lowest, copy_.size()});
          data = reinterpret_cast<const T*>(copy_.data()) - lowest;
        },
        column_.data);
  }

  auto ref() const {
    return std::visit(
        [&]<typename T>(const T* data) {
          if constexpr (std::is_integral_v<T>) {
            return kernels::IdColumn{data, column_.stride, sizeof(T) == 8, std::is_signed_v<T>};
          } else {
            return kernels::WeightColumn{data, column_.stride, sizeof(T) == 8};
          }
        },
        column_.data);
  }

  /// Returns what `use` makes of one edge's value, in its own type. Waits.
  template <typename Use>
  auto read(std::uint64_t edge, Use use) const {
    const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(edge) * column_.stride;
    return std::visit([&](auto* data) { return use(read_value(backend_, data + at)); },
                      column_.data);
  }

 private:
  kernels::Backend& backend_;
  Column column_;
  kernels::Buffer<std::byte> copy_;
};

struct StagedEnds {
  StagedEnds(kernels::Backend& backend, const EdgeListView& list)
      : sources(backend, list.sources, list.edges), targets(backend, list.targets, list.edges) {
    if (list.edges != 0 && !(has_data(list.sources) && has_data(list.targets))) {
      throw InputError("the list of edges has no sources or no targets");
    }
  }

  StagedColumn<EdgeIds> sources;
  StagedColumn<EdgeIds> targets;
};

[[noreturn]] void reject_edge(const StagedEnds& ends, const StagedColumn<EdgeWeights>& weights,
                              std::uint64_t edge, std::size_t nodes) {
  const auto is_node = [&](auto id) { return id >= 0 && std::cmp_less(id, nodes); };
  if (!ends.sources.read(edge, is_node) || !ends.targets.read(edge, is_node)) {
    const auto text = [](auto id) { return std::to_string(id); };
    reject_ends(edge, ends.sources.read(edge, text), ends.targets.read(edge, text), nodes);
  }
  const double exact = weights.read(edge, [](double weight) { return weight; });
  if (static_cast<float>(exact) != 0) reject_weight(edge, static_cast<float>(exact));
  throw InputError(
      fmt::format("edge {} has the weight {}, which is too small for a float; scale the weights up",
                  edge, exact));
}

Arcs read_edge_list(kernels::Backend& backend, std::uint32_t nodes, const EdgeListView& list,
                    bool directed) {
  const StagedEnds ends(backend, list);
  const StagedColumn weights(backend, list.weights, list.edges);
  Arcs arcs(backend, list.edges, has_data(list.weights));
  const auto bad_edge = kernels::Buffer<std::uint64_t>::filled(backend, 1, 0xFF);
  backend.graphs().for_each(list.edges, kernels::ReadEdges{ends.sources.ref(),
                                                           ends.targets.ref(),
                                                           weights.ref(),
                                                           nodes,
                                                           directed,
                                                           arcs.ref(),
                                                           {bad_edge.data()}});
  const std::uint64_t edge = read_value(backend, bad_edge.data());
  if (edge != kernels::FaultReport::kNone) reject_edge(ends, weights, edge, nodes);
  return arcs;
}

void reverse_arcs(kernels::Backend& backend, std::uint32_t nodes, Arcs& arcs) {
  arcs = reversed_arcs(backend, nodes, arcs.size(), arcs.sources.data(), arcs.targets.data(),
                       arcs.weights.data());
}

struct MergeFindings {
  std::uint64_t self_loops = 0;
  std::uint64_t first_overflow = kernels::FaultReport::kNone;
  std::uint64_t first_one_way = kernels::FaultReport::kNone;
};

/// Replaces sorted arcs by the graph's edges. An undirected graph's are then followed by their
/// mirror images.
MergeFindings merge_repeats(kernels::Backend& backend, Arcs& arcs, const GraphOptions& options) {
  MergeFindings findings;
  const auto resident = kernels::Buffer<MergeFindings>::copy_of(backend, {&findings, 1});
  const kernels::Buffer<std::uint64_t> marks(backend, arcs.size());
  backend.graphs().for_each(arcs.size(), kernels::MergeRepeats{arcs.ref(),
                                                               arcs.size(),
                                                               options.min_weight,
                                                               marks.data(),
                                                               &resident.data()->self_loops,
                                                               {&resident.data()->first_overflow},
                                                               {&resident.data()->first_one_way}});
  const std::uint64_t edges = accumulate_in_place(backend, marks);
  findings = read_value(backend, resident.data());
  if (const std::uint64_t arc = findings.first_overflow; arc != kernels::FaultReport::kNone) {
    reject_sum(read_value(backend, arcs.sources.data() + arc),
               read_value(backend, arcs.targets.data() + arc) & ~kernels::kSwapped);
  }
  const std::uint64_t mirror = options.directed ? 0 : edges;
  Arcs kept(backend, edges + mirror, arcs.weights.size() != 0 && !options.unweighted);
  backend.graphs().for_each(arcs.size(),
                            kernels::KeepMarkedArcs{arcs.ref(), marks.data(), kept.ref(), mirror});
  arcs = std::move(kept);
  return findings;
}

}  // namespace

std::size_t count_nodes(Context& context, const EdgeListView& edges) {
  kernels::Backend& backend = context.backend_for(KernelFamily::samples);
  const StagedEnds ends(backend, edges);
  const kernels::Buffer<double> counts(backend, edges.edges);
  backend.graphs().for_each(
      edges.edges, kernels::ImplyNodes{ends.sources.ref(), ends.targets.ref(), counts.data()});
  return static_cast<std::size_t>(std::min<double>(largest_of(backend, counts), kMaxNodes));
}

struct DeviceGraph::Arrays {
  kernels::Buffer<std::uint64_t> offsets;
  kernels::Buffer<NodeId> neighbors;
  kernels::Buffer<float> weights;
  bool directed;
  Memory memory;
  std::uint64_t self_loops;
  bool has_one_way_edge;
};

DeviceGraph::DeviceGraph(Context& context, std::size_t nodes, const EdgeListView& edges,
                         const GraphOptions& options) {
  require_buildable(nodes, options);
  kernels::Backend& backend = context.backend_for(KernelFamily::samples);
  const kernels::NamedPhase phase(backend, "build the graph");
  if (!backend.is_device() && !backend.has_memory_hook()) {
    require_host_memory(8 * nodes + edges.edges * (has_data(edges.weights) ? 32 : 24),
                        fmt::format("a graph of {} edges", edges.edges));
  }
  const auto rows = static_cast<std::uint32_t>(nodes);
  Arcs arcs = read_edge_list(backend, rows, edges, options.directed);
  // The first reversal sorts by target. The second restores the direction, and sorts by source.
  reverse_arcs(backend, rows, arcs);
  reverse_arcs(backend, rows, arcs);
  const MergeFindings findings = merge_repeats(backend, arcs, options);
  // Each row gets its lower neighbours from the edges, and then its higher ones from their mirrors.
  if (!options.directed) reverse_arcs(backend, rows, arcs);
  kernels::Buffer<std::uint64_t> offsets = row_offsets(backend, rows, arcs);
  backend.wait();
  arrays_ = std::make_unique<Arrays>(
      Arrays{std::move(offsets), std::move(arcs.targets), std::move(arcs.weights), options.directed,
             backend.is_device() ? Memory::device : Memory::host, findings.self_loops,
             findings.first_one_way != kernels::FaultReport::kNone});
}

DeviceGraph::DeviceGraph(DeviceGraph&&) noexcept = default;
DeviceGraph& DeviceGraph::operator=(DeviceGraph&&) noexcept = default;
DeviceGraph::~DeviceGraph() = default;

CsrView DeviceGraph::view() const {
  return {.nodes = arrays_->offsets.size() - 1,
          .offsets = arrays_->offsets.data(),
          .neighbors = arrays_->neighbors.data(),
          .weights = arrays_->weights.data(),
          .directed = arrays_->directed,
          .memory = arrays_->memory};
}

Graph DeviceGraph::to_host() const {
  Graph graph(directed(), Names::numbered(node_count()));
  graph.offsets_ = arrays_->offsets.to_host();
  graph.neighbors_ = arrays_->neighbors.to_host();
  graph.weights_ = arrays_->weights.to_host();
  graph.self_loops_ = self_loops();
  return graph;
}

std::uint64_t DeviceGraph::edge_count() const {
  return arrays_->neighbors.size() / (directed() ? 1 : 2);
}

std::uint64_t DeviceGraph::self_loops() const { return arrays_->self_loops; }

bool DeviceGraph::listed_both_ways() const { return !directed() && !arrays_->has_one_way_edge; }

}  // namespace advgpu
