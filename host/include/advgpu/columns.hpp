// What the readers make of a table's column names, for tables that are not in files.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/export.hpp"

namespace advgpu {

/// What the names of an edge list's two columns of nodes say of its sides.
enum class Sides {
  one,          ///< Both columns hold one kind of node.
  unsure,       ///< They name two things. If whole-number ids overlap, the user must choose.
  source_left,  ///< The sources are users, and the targets are items.
  target_left,  ///< The targets are users, and the sources are items.
};

struct HeaderColumns {
  std::size_t source = 0;  ///< From 0.
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  Sides sides = Sides::one;
};

/// The columns that read_graph would choose below this header, or nothing if it would ask.
ADVGPU_API std::optional<HeaderColumns> edge_columns(const std::vector<std::string>& header,
                                                     bool unweighted);

/// Whether a column of this name holds the nodes' names, in a table of features or labels.
ADVGPU_API bool is_node_column(std::string_view name);

/// The positions, among these columns of numbers, of those that hold a class and not a feature.
ADVGPU_API std::vector<std::size_t> class_columns(const std::vector<std::string>& header);

}  // namespace advgpu
