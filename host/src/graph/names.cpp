#include "advgpu/names.hpp"

#include <string>

#include "advgpu/sides.hpp"
#include "host/src/graph/footprint.hpp"
#include "host/src/graph/huge_pages.hpp"
#include "host/src/system/host_memory.hpp"

namespace advgpu {
namespace {

std::string_view side_prefix(Side side) { return side == Side::left ? "left:" : "right:"; }

}  // namespace

Names Names::numbered(std::size_t count) {
  require_host_memory(count * kNumberedNameBytes, fmt::format("naming {} nodes", count));
  Names names;
  names.ends_.reserve(count);
  for (std::size_t node = 0; node < count; ++node) names.push_back(std::to_string(node));
  return names;
}

void Names::push_back(std::string_view name) {
  if (ends_.size() == ends_.capacity()) reserve_huge(ends_, 2 * ends_.size());
  if (const std::size_t size = text_.size() + name.size(); size > text_.capacity()) {
    const std::string kept(name);  // `name` may point into the block that is freed.
    reserve_huge(text_, 2 * size);
    text_ += kept;
  } else {
    text_ += name;
  }
  ends_.push_back(text_.size());
}

std::optional<NodeId> Names::find(std::string_view name) const {
  for (NodeId node = 0; node < size(); ++node) {
    if ((*this)[node] == name) return node;
  }
  return std::nullopt;
}

std::string sided_name(Side side, std::string_view name) {
  return std::string(side_prefix(side)).append(name);
}

std::optional<Side> side_of(std::string_view name) {
  for (const Side side : {Side::left, Side::right}) {
    if (name.starts_with(side_prefix(side))) return side;
  }
  return std::nullopt;
}

std::vector<Side> node_sides(const Names& names) {
  std::vector<Side> sides;
  for (std::size_t node = 0; node < names.size(); ++node) {
    const std::optional<Side> side = side_of(names[node]);
    if (!side) return {};
    sides.push_back(*side);
  }
  return sides;
}

std::vector<Side> node_sides(const Graph& graph) {
  std::vector<Side> sides = node_sides(graph.names());
  for (NodeId node = 0; node < sides.size(); ++node) {
    for (const NodeId other : graph.neighbors(node)) {
      if (sides[other] == sides[node]) return {};
    }
  }
  return sides;
}

}  // namespace advgpu
