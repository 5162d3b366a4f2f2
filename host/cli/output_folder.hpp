#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/output_file.hpp"
#include "advgpu/sides.hpp"
#include "formula_note.hpp"

namespace advgpu::cli {

/// Edge lists that belong together: none appears until all are on the disk, and none is ever beside
/// another run's. The first one appears last.
class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code fault;
    std::filesystem::create_directories(path_, fault);
    if (fault) {
      throw OutputError(
          fmt::format("cannot make the folder {}: {}", path_.string(), fault.message()));
    }
  }

  void add_pairs(std::string_view name, const Names& names, std::span<const Edge> pairs,
                 std::span<const float> weights = {}) {
    if (files_.empty()) note_formula_names(names);
    write_edges(files_.emplace_back(path_ / name), names, pairs, weights);
  }

  /// A node without edges is written as a self-loop, so that reading the file keeps it. In a graph
  /// with two sides, the left node comes first.
  void add_graph(std::string_view name, const Graph& graph) {
    std::vector<Edge> edges;
    edges.reserve(graph.edge_count());
    std::vector<float> weights;
    std::vector<bool> is_target(graph.node_count());
    const std::vector<Side> sides = node_sides(graph);
    for (NodeId node = 0; node < graph.node_count(); ++node) {
      for (auto at = graph.offsets()[node]; at < graph.offsets()[node + 1]; ++at) {
        const NodeId target = graph.neighbors()[at];
        const bool mirrored = sides.empty() ? target < node : sides[node] == Side::right;
        if (mirrored && !graph.directed()) continue;
        is_target[target] = true;
        edges.push_back({node, target});
        if (graph.weighted()) weights.push_back(graph.weights()[at]);
      }
    }
    for (NodeId node = 0; node < graph.node_count(); ++node) {
      if (!is_target[node] && graph.neighbors(node).empty()) edges.push_back({node, node});
    }
    if (graph.weighted()) weights.resize(edges.size(), 1);
    add_pairs(name, graph.names(), edges, weights);
  }

  /// This run has nothing for the file, so one that an earlier run left must go.
  void omit(std::string_view name) { obsolete_.push_back(path_ / name); }

  void commit() {
    std::vector<std::string> removed;
    for (const std::filesystem::path& file : obsolete_) {
      if (std::error_code absent; exists(file, absent)) removed.push_back(file.filename());
    }
    OutputFile::commit_together(files_, obsolete_);
    if (removed.empty()) return;
    fmt::print(stderr, "Removed an earlier run's {}\n", fmt::join(removed, ", "));
  }

 private:
  std::filesystem::path path_;
  std::vector<OutputFile> files_;
  std::vector<std::filesystem::path> obsolete_;
};

}  // namespace advgpu::cli
