// Checks that run where the data lies. Each waits, and throws InputError.
#pragma once

#include <string_view>

#include "advgpu/names.hpp"
#include "host/src/plans/staged.hpp"
#include "kernels/device.hpp"
#include "kernels/math/csr.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu {

// Far past any useful value. They keep sums finite, and make a typing mistake an error.
inline constexpr std::uint32_t kMaxNegatives = 1000;
inline constexpr float kMaxLambda = 1e4F;
inline constexpr float kMaxEpsilon = 1e3F;
inline constexpr float kMaxRate = 1e3F;

void validate_offsets(kernels::Backend& backend, const kernels::GraphRef& graph);
void validate_edges(kernels::Backend& backend, const kernels::GraphRef& graph, std::uint64_t edges);

/// Each id must be a node, or kNoNode.
void validate_nodes(kernels::Backend& backend, std::string_view name, const kernels::Node* ids,
                    std::size_t rows, std::size_t columns, std::uint32_t nodes);
/// Stages such ids, and checks them.
Staged<const NodeId> stage_nodes(kernels::Backend& backend, std::string_view name,
                                 MatrixView<const NodeId> ids, std::uint32_t nodes);

/// Each value must be finite, and small enough that sums of squares are too.
void validate_magnitudes(kernels::Backend& backend, std::string_view name, const float* rows,
                         kernels::TableShape shape);

/// Checks the shape of a view of pairs, and returns the number of negatives in each.
std::uint32_t count_negatives(MatrixView<const NodeId> pairs);

kernels::TableShape table_shape(std::string_view name, MatrixView<const float> table);

}  // namespace advgpu
