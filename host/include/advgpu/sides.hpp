// The two sides of a bipartite graph, such as users and items. A node's side is a part of its name,
// left:NAME or right:NAME, so it lasts through every file of edges, vectors or models.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

enum class Side : std::uint8_t { left, right };

/// For example, sided_name(Side::left, "7") is "left:7".
ADVGPU_API std::string sided_name(Side side, std::string_view name);

/// Returns nothing for a name that starts with neither "left:" nor "right:".
ADVGPU_API std::optional<Side> side_of(std::string_view name);

/// Returns each node's side. The list is empty if any name has no side.
ADVGPU_API std::vector<Side> node_sides(const Names& names);

/// Returns each node's side. The list is empty if any name has no side, or if an edge joins two
/// nodes of the same side.
ADVGPU_API std::vector<Side> node_sides(const Graph& graph);

}  // namespace advgpu
