#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "advgpu/layout.hpp"
#include "host/src/checks.hpp"

namespace advgpu {

/// A Layout is a plain struct, so a caller may have made or changed it.
inline void check_layout(const Layout& map, std::size_t total_nodes) {
  if (map.total_nodes != total_nodes) {
    throw InputError(
        fmt::format("the layout is of {} nodes, not {}", map.total_nodes, total_nodes));
  }
  if (map.nodes.empty() || map.nodes.back() >= total_nodes ||
      std::ranges::adjacent_find(map.nodes, std::greater_equal()) != map.nodes.end()) {
    throw InputError(fmt::format("the layout's nodes must ascend, and stay below {}", total_nodes));
  }
  require_shape("the layout's points", map.points.view(), map.nodes.size(), 2);
  if (!all_finite(map.points.values())) {
    throw InputError("the layout has a point that is not finite");
  }
}

}  // namespace advgpu
