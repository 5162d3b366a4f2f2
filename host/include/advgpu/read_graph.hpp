// Reads graphs as people save them. docs/file-formats.md has the rules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/sides.hpp"

namespace advgpu {

/// Describes the layout of a text table. Whatever is left unset is worked out from the file.
struct TableOptions {
  std::optional<char> separator;  ///< A space stands for any run of spaces and tabs.
  std::optional<bool> header;     ///< Whether the first row names the columns.
  std::optional<bool> comments;   ///< Whether a line that starts with # or % is a comment.
  std::optional<char> decimal;    ///< '.' or ','.
};

enum class GraphFormat { automatic, edges, adjlist, matrix, mtx, npz };

struct ReadOptions {
  bool directed = false;
  bool unweighted = false;  ///< Ignores the weights, except to apply `min_weight`.
  /// The weight's column, as a header name or a number counted from 1, or its key in a dictionary.
  std::string weight_column;
  /// Drops the edges that weigh less than this, after repeated edges have been merged. If it is
  /// set, a row with a negative weight is dropped instead of refused.
  std::optional<float> min_weight;
  unsigned threads = 0;       ///< 0 for all the processors that this process may use.
  std::string source_column;  ///< Each is a header name, or a number counted from 1.
  std::string target_column;
  GraphFormat format = GraphFormat::automatic;
  TableOptions table;
  /// Whether sources and targets are different nodes even where their names agree. They are then
  /// named left:NAME and right:NAME. A header that names users and items implies it, and puts the
  /// users on the left.
  std::optional<bool> bipartite;
};

/// How a file was read, in words for a person to check. What does not apply is empty.
struct ReadReport {
  std::string format;
  std::string separator;
  std::size_t header_line = 0;  ///< Counted from 1; 0 if there is no header.
  std::string source;
  std::string target;
  std::string weight;
  std::vector<std::string> ignored_columns;
  std::uint64_t records = 0;  ///< The number of edges as listed, before repeats are merged.
  /// The sources' side, if the reader made the graph bipartite.
  std::optional<Side> source_side;
  /// One line that gives the columns, the weights, and what was ignored or dropped.
  std::string summary;
};

/// Reads a graph from a file, gzipped or not. The path "-" is standard input. Nodes are in numeric
/// order if all names are integers, and otherwise in order of first mention. If `report` is given,
/// it is filled in with how the file was read.
///
/// Throws InputError, with the line and the cause, for a file that is malformed or ambiguous.
///
///     auto graph = advgpu::read_graph("edges.csv", {.directed = true, .weight_column = "count"});
ADVGPU_API Graph read_graph(const std::filesystem::path& path, const ReadOptions& options = {},
                            ReadReport* report = nullptr);

}  // namespace advgpu
