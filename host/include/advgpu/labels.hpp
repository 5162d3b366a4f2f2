// Files that speak of known nodes by name: labels, and lists of pairs.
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
  /// For each node, its indices into `class_names`, ascending. Empty for a node with no label.
  std::vector<std::vector<std::uint32_t>> classes;
  /// The known nodes' classes: in numeric order if all are integers, else by first mention.
  Names class_names;
  /// Labelled nodes that were not among the names.
  std::size_t unknown_nodes = 0;
};

struct LabelOptions {
  std::string node_column;  ///< A header name, or a number from 1.
  std::string label_column;
  TableOptions table;
};

/// Reads "node label" rows, one for each of a node's labels. Throws InputError if the file is
/// malformed or ambiguous, or labels none of `names`.
ADVGPU_API Labels read_labels(const std::filesystem::path& path, const Names& names,
                              const LabelOptions& options = {});

/// Each is a header name, or a number from 1. What is empty is worked out from the file.
struct PairColumns {
  std::string source;
  std::string target;
};

enum class UnknownNodes {
  refuse,
  /// They become kNoNode. A file is still refused if it has no known node, or if it seems to number
  /// the nodes from 1 where the names do from 0, or the reverse.
  keep
};

/// Reads an edge list's pairs in order, repeats included, and ignores any weights. By default, a
/// name that is not among `names` is an InputError.
ADVGPU_API std::vector<Edge> read_pairs(const std::filesystem::path& path, const Names& names,
                                        const TableOptions& options = {},
                                        const PairColumns& columns = {},
                                        UnknownNodes unknown = UnknownNodes::refuse);

/// Writes a whole edge list that read_graph and read_pairs read back exactly. A .csv file has
/// commas and a header. Any other has tabs, and a header only if it needs one. `weights` is empty,
/// or has one for each edge. The caller commits the file.
ADVGPU_API void write_edges(OutputFile& file, const Names& names, std::span<const Edge> edges,
                            std::span<const float> weights = {});

}  // namespace advgpu
