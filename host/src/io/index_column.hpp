// Without a header, pandas' index and two columns of nodes look like a source, a target and a
// weight.
#pragma once

#include <cstddef>
#include <span>

#include "host/src/io/table.hpp"

namespace advgpu {

/// Whether a column counts the rows, or did before they were sorted or filtered.
bool could_be_index(const Table& table, std::size_t column);

/// Whether the first of three or more columns is an index. Refuses a table where it may be either.
bool has_bare_index(const Table& table, std::span<const std::size_t> columns);

}  // namespace advgpu
