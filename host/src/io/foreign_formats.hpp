// The one table of formats that are refused by name, since some would pass for a table.
#pragma once

#include "host/src/io/input_file.hpp"

namespace advgpu {

/// Refuses what no reader of text can use, such as Parquet.
void refuse_foreign_file(const InputFile& file);

/// Refuses the graph formats that are text and no table, such as GraphML.
void refuse_foreign_graph(const InputFile& file);

}  // namespace advgpu
