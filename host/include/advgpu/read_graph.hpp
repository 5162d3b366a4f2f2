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

/// Settles what a text table leaves open. What is not set is worked out from the file.
struct TableOptions {
  std::optional<char> separator;  ///< A space stands for any run of spaces and tabs.
  std::optional<bool> header;     ///< Whether the first row names the columns.
  std::optional<bool> comments;   ///< Whether a line that starts with # or % is a comment.
  std::optional<char> decimal;    ///< '.' or ','.
};

enum class GraphFormat { automatic, edges, adjlist, matrix, mtx, npz };

struct ReadOptions {
  bool directed = false;
  bool unweighted = false;    ///< Ignores the weights, except to apply `min_weight`.
  std::string weight_column;  ///< A header name, a dictionary key, or a number from 1.
  /// Drops lighter edges, after merging. Negative records are then dropped, not refused.
  std::optional<float> min_weight;
  unsigned threads = 0;       ///< 0 for all the processors that this process may use.
  std::string source_column;  ///< A header name, or a number from 1.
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
  std::size_t header_line = 0;  ///< From 1; 0 if there is no header.
  std::string source;
  std::string target;
  std::string weight;
  std::vector<std::string> ignored_columns;
  std::uint64_t records = 0;        ///< Edges as listed, before merging.
  std::optional<Side> source_side;  ///< Set if the reader gave the sources and targets sides.
  std::string
      summary;  ///< One line with the columns, the weights, and what was ignored or dropped.
};

/// Reads a file, gzipped or not; the path "-" is standard input. Nodes are in numeric order if all
/// names are integers, else in order of first mention.
///
/// Throws InputError, with the line and the cause, for a file that is malformed or ambiguous.
ADVGPU_API Graph read_graph(const std::filesystem::path& path, const ReadOptions& options = {},
                            ReadReport* report = nullptr);

}  // namespace advgpu
