#pragma once

#include <cstdint>

#include "advgpu/context.hpp"
#include "advgpu/progress.hpp"
#include "host/src/links/topology.hpp"

namespace advgpu::links {

/// For each node, some nodes that it can link to whose rows are near its own, padded with kNoNode.
/// Each row has length 1 or 0. An exact search would take time N^2, so the table is cut into cells
/// of similar rows, and each cell is searched by itself on the context's device.
Matrix<NodeId> find_near_nodes(Context& context, const Topology& topology,
                               const Matrix<float>& rows, std::uint64_t seed,
                               const ProgressCallback& progress);

}  // namespace advgpu::links
