// Two unfamiliar words above two columns of words look like an edge. Only the graph can tell: a
// header's words are in no other row.
#pragma once

#include <cstddef>
#include <span>

#include "advgpu/read_graph.hpp"
#include "host/src/io/edge_records.hpp"
#include "host/src/io/input_file.hpp"

namespace advgpu {

/// Whether the first edge joins two words that no other edge has.
bool first_edge_stands_apart(const Names& names, std::span<const Edge> edges);

/// Keeps the first record, or drops it as a header, or refuses the file as ambiguous. The nodes are
/// in order of first mention, and the record is from `line`.
void settle_first_edge(const InputFile& file, std::size_t line, EdgeRecords& records,
                       ReadReport& report);

}  // namespace advgpu
