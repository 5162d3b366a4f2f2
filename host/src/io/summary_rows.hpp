// Spreadsheets and pandas add rows of totals and means to a table. They are not nodes.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "advgpu/names.hpp"
#include "host/src/io/input_file.hpp"

namespace advgpu {

/// Such as "Total", "Grand total" or "Average".
bool is_summary_name(std::string_view name);

/// Adds a row's values to one sum for each column.
using AddRow = std::function<void(std::size_t row, std::span<double> sums)>;

/// The rows, ascending, that hold the other rows' sums or means. A row named like that whose values
/// are neither is a node, unless all other names are numbers: then the file is refused.
/// In a table that is `ours`, as advgpu writes it, any name can be a node.
std::vector<std::size_t> find_summary_rows(const InputFile& file, const Names& names,
                                           std::size_t columns, const AddRow& add_row,
                                           bool ours = false);

}  // namespace advgpu
