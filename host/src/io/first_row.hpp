// Some first rows look like an edge and may be a header. Only the whole graph shows which of them
// leave the question open.
#pragma once

#include <span>
#include <string>

#include "host/src/io/edge_columns.hpp"

namespace advgpu {

/// What a first row may be, other than an edge.
enum class FirstRow { edge, column_names, counts };

FirstRow doubt_first_row(const Table& table, const EdgeColumns& columns);

/// Why the first edge may be none, or an empty string if it is one.
std::string first_row_question(FirstRow doubt, const Names& names, std::span<const Edge> edges);

}  // namespace advgpu
