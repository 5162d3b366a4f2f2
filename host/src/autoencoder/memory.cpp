// An upper bound on an autoencoder's memory. A test holds it to what each back end allocates.
#include "host/src/autoencoder/memory.hpp"

#include "host/src/autoencoder/settings.hpp"
#include "host/src/plans/memory_check.hpp"
#include "host/src/plans/weight_balance.hpp"
#include "kernels/layers.hpp"

namespace advgpu {
namespace {

/// A row, a column and a value, and as much again for a weight and cuSPARSE's workspace.
constexpr std::uint64_t kSparseEntryBytes = 24;
/// Two ends, before and after their sort, and its scratch.
constexpr std::uint64_t kDrawnPairBytes = 25;
/// Offsets, losses and degrees.
constexpr std::uint64_t kAutoencoderNodeBytes = 72;

std::uint64_t network_bytes(std::uint64_t nodes, std::uint64_t inputs,
                            const AutoencoderOptions& options) {
  constexpr std::uint64_t kWeightCopies = 5;  // With the gradient, two moments and the best epoch.
  const std::uint64_t dim = options.dim.value_or(0);
  const std::uint64_t hidden = options.hidden.value_or(0);
  const bool variational = is_variational(options.model);
  const std::uint64_t outputs = variational ? 2 : 1;
  const std::uint64_t layers = (hidden != 0 ? 3 : 5) + (variational ? 5 : 0) +
                               (options.context_table.value_or(false) ? 4 : 0);
  const std::uint64_t weights =
      hidden != 0 ? table_bytes(inputs, hidden) + outputs * table_bytes(hidden, dim)
                  : outputs * table_bytes(inputs, dim);
  return layers * table_bytes(nodes, dim) + 4 * table_bytes(nodes, hidden) +
         kWeightCopies * weights;
}

std::uint64_t loss_bytes(const kernels::Backend& backend, std::uint64_t nodes,
                         const AutoencoderOptions& options) {
  const std::uint64_t length = options.length.value_or(0);
  const std::uint64_t walk_pairs =
      options.window ? length * std::min(2 * std::uint64_t{*options.window}, length) : length;
  const std::uint64_t walks =
      options.walks.value_or(nodes) * (2 * walk_pairs * kDrawnPairBytes + length * sizeof(NodeId));
  if (options.decoder == Decoder::sampled) {
    return walks + nodes * kernels::DrawNodePairs::kPerNode * kDrawnPairBytes;
  }
  // A GPU pads the rows, and splits a small graph into parts that each have their own gradient.
  const std::uint64_t part_rows = std::min(nodes * (nodes / 64 + 1), std::uint64_t{1} << 18);
  const std::uint64_t width = 2 * std::uint64_t{options.dim.value_or(0)} + 16;
  return walks + table_bytes(backend.is_device() ? 2 * nodes + part_rows : 16384, width);
}

MemoryNeed autoencoder_need(const kernels::Backend& backend, const GraphSize& graph,
                            const AutoencoderOptions& options, const FeatureSize& features) {
  const std::uint64_t entries = features.entries.value_or(0);
  const std::uint64_t inputs = features.columns != 0 ? features.columns : graph.nodes;
  const std::uint64_t feature_bytes =
      features.entries ? 2 * kSparseEntryBytes * entries + sizeof(std::uint64_t) * inputs
                       : table_bytes(graph.nodes, features.columns);
  const std::uint64_t dim = options.dim.value_or(0);
  return {kSparseEntryBytes * (2 * graph.edges + graph.nodes) + feature_bytes +
              network_bytes(graph.nodes, inputs, options) +
              loss_bytes(backend, graph.nodes, options) + kAutoencoderNodeBytes * graph.nodes +
              (backend.is_device() ? kernels::kVendorWorkspaceBytes : 0) + kSmallArrayBytes,
          std::max(kSparseEntryBytes / 2 * entries,
                   table_bytes(graph.nodes, dim) +
                       table_bytes(features.columns, options.hidden.value_or(dim))) +
              kSmallArrayBytes};
}

}  // namespace

MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                         const AutoencoderOptions& options, const FeatureSize& features) {
  require_valid(graph);
  const kernels::Backend& backend = context.own_backend();
  AutoencoderInputs inputs{.nodes = graph.nodes, .edges = graph.edges, .validation = true};
  if (features.columns != 0) inputs.features = features.columns;
  const AutoencoderOptions resolved = resolve(options, inputs);
  MemoryNeed need = autoencoder_need(backend, graph, resolved, features);
  need.working += resident_graph_bytes(graph, backend.is_device()).peak +
                  balanced_graph_bytes(graph, weights_of(resolved));
  return need;
}

void require_autoencoder_memory(const ResidentGraph& graph, const AutoencoderOptions& options,
                                const FeatureView& features) {
  FeatureSize size;
  if (const auto* dense = std::get_if<MatrixView<const float>>(&features.matrix)) {
    size.columns = dense->columns;
  } else if (const auto* sparse = std::get_if<SparseMatrixView>(&features.matrix)) {
    size = {sparse->columns, sparse->offsets != nullptr ? sparse->offsets[sparse->rows] : 0};
  }
  require_training_memory(
      graph.backend(),
      autoencoder_need(graph.backend(), {graph.nodes(), graph.arcs() / 2}, options, size));
}

}  // namespace advgpu
