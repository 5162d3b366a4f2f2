// Reads and writes files that refer to nodes by name: labels, and lists of pairs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/names.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/read_graph.hpp"

namespace advgpu {

struct Labels {
  /// Each node's classes, as ascending indices into `class_names`. An unlabelled node has none.
  std::vector<std::vector<std::uint32_t>> classes;
  /// The names of the classes that those nodes have. They are in numeric order if all are integers,
  /// and otherwise in order of first mention.
  Names class_names;
  /// The number of nodes that the file labels, but that were not among the given names.
  std::size_t unknown_nodes = 0;
};

struct LabelOptions {
  std::string node_column;  ///< Each is a header name, or a number counted from 1.
  std::string label_column;
  TableOptions table;
};

/// Reads "node label" rows, one for each of a node's labels. Throws InputError if the file is
/// malformed or ambiguous, or labels none of `names`.
ADVGPU_API Labels read_labels(const std::filesystem::path& path, const Names& names,
                              const LabelOptions& options = {});

/// The columns that hold a pair's two nodes. Give each as a header name, or as a number counted
/// from 1. A column that is left empty is worked out from the file.
struct PairColumns {
  std::string source;
  std::string target;
};

/// What read_pairs() does with a name that it does not know.
enum class UnknownNodes {
  refuse,
  /// Unknown nodes become kNoNode. A file is still refused if none of its nodes is known, or if it
  /// seems to count the nodes from 1 while the names count from 0, or the reverse.
  keep
};

/// Reads an edge list's pairs in order, repeats included, and ignores any weights. By default, a
/// name that is not among `names` is an InputError.
ADVGPU_API std::vector<Edge> read_pairs(const std::filesystem::path& path, const Names& names,
                                        const TableOptions& options = {},
                                        const PairColumns& columns = {},
                                        UnknownNodes unknown = UnknownNodes::refuse);

/// Reads one name from each line, or from a table's column of nodes. Throws InputError for a name
/// that is not among `names`.
ADVGPU_API std::vector<NodeId> read_nodes(const std::filesystem::path& path, const Names& names,
                                          const TableOptions& options = {});

/// Writes a whole edge list that read_graph() and read_pairs() read back exactly. A .csv file has
/// commas and a header. Any other file has tabs, and has a header only if it would be misread
/// without one. `weights` is empty, or has one value for each edge. The caller commits the file.
ADVGPU_API void write_edges(OutputFile& file, const Names& names, std::span<const Edge> edges,
                            std::span<const float> weights = {});

}  // namespace advgpu
