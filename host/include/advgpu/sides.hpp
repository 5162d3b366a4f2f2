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

/// Each node's side, or an empty list unless every name has one.
ADVGPU_API std::vector<Side> node_sides(const Names& names);

/// The same, but the list is also empty if some edge joins two nodes of one side.
ADVGPU_API std::vector<Side> node_sides(const Graph& graph);

}  // namespace advgpu
