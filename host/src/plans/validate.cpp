#include "host/src/plans/validate.hpp"

#include <array>

#include "advgpu/tables.hpp"
#include "kernels/buffer.hpp"
#include "kernels/graphs.hpp"
#include "kernels/tables.hpp"

namespace advgpu {
namespace {

using kernels::FaultReport;

static_assert(kNoNode == kernels::kMasked && kMaxDim == kernels::kMaxDim);

template <typename Check>
std::uint64_t first_fault(kernels::Backend& backend, std::uint64_t count, Check check) {
  const auto code = kernels::Buffer<std::uint64_t>::filled(backend, 1, 0xFF);
  check.report = {code.data()};
  if constexpr (std::is_same_v<Check, kernels::CheckMagnitudes>) {
    backend.tables().for_each(count, check);
  } else {
    backend.graphs().for_each(count, check);
  }
  return code.to_host()[0];
}

void raise_graph_fault(std::uint64_t code) {
  // In the order of kernels::GraphFault.
  constexpr std::array kCauses{
      "its offsets do not start at 0 and ascend",
      "a neighbour is not a node of the graph",
      "its neighbours do not ascend strictly; sort each row and merge its repeats",
      "it is its own neighbour; remove the diagonal",
      "a weight is not positive and finite",
      "an edge is not listed from its other end with the same weight; is the graph directed?"};
  if (code == FaultReport::kNone) return;
  throw InputError(fmt::format("node {} of the CSR graph: {}", static_cast<NodeId>(code),
                               kCauses.at(code >> 32)));
}

}  // namespace

void validate_offsets(kernels::Backend& backend, const kernels::GraphRef& graph) {
  raise_graph_fault(first_fault(backend, graph.nodes, kernels::CheckOffsets{graph}));
}

void validate_edges(kernels::Backend& backend, const kernels::GraphRef& graph,
                    std::uint64_t edges) {
  raise_graph_fault(first_fault(backend, edges, kernels::CheckEdges{graph}));
}

void validate_nodes(kernels::Backend& backend, std::string_view name, const kernels::Node* ids,
                    std::size_t rows, std::size_t columns, std::uint32_t nodes) {
  const std::uint64_t code = first_fault(backend, rows * columns,
                                         kernels::CheckNodes{ids, rows * columns, columns, nodes});
  if (code == FaultReport::kNone) return;
  throw InputError(fmt::format("row {} of {} has an id that is not one of the {} nodes",
                               static_cast<std::uint32_t>(code), name, nodes));
}

Staged<const NodeId> stage_nodes(kernels::Backend& backend, std::string_view name,
                                 MatrixView<const NodeId> ids, std::uint32_t nodes) {
  Staged<const NodeId> staged(backend, ids);
  validate_nodes(backend, name, staged.data(), ids.rows, ids.columns, nodes);
  return staged;
}

void validate_magnitudes(kernels::Backend& backend, std::string_view name, const float* rows,
                         kernels::TableShape shape) {
  const std::uint64_t code =
      first_fault(backend, shape.nodes, kernels::CheckMagnitudes{rows, shape});
  if (code == FaultReport::kNone) return;
  throw InputError(fmt::format("row {} of {} has a value that is not finite, or is beyond {:g}",
                               static_cast<std::uint32_t>(code), name,
                               kernels::CheckMagnitudes::kLimit));
}

std::uint32_t count_negatives(MatrixView<const NodeId> pairs) {
  require_range("the columns of pairs", pairs.columns, 2, 2 + kMaxNegatives);
  require_shape("pairs", pairs, pairs.rows, pairs.columns);
  return static_cast<std::uint32_t>(pairs.columns - 2);
}

kernels::TableShape table_shape(std::string_view name, MatrixView<const float> table) {
  require_range(fmt::format("the rows of {}", name), table.rows, 1, kMaxNodes);
  require_range(fmt::format("the columns of {}", name), table.columns, 1, kMaxDim);
  require_shape(name, table, table.rows, table.columns);
  return {static_cast<std::uint32_t>(table.rows), static_cast<std::uint32_t>(table.columns)};
}

}  // namespace advgpu
