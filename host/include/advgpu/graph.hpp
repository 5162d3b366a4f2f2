#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "advgpu/csr_view.hpp"
#include "advgpu/export.hpp"
#include "advgpu/names.hpp"

namespace advgpu {

struct Edge {
  NodeId source = 0;
  NodeId target = 0;

  auto operator<=>(const Edge&) const = default;
};

struct GraphOptions {
  bool directed = false;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  /// Drops the edges that weigh less than this, after repeated edges have been merged.
  float min_weight = 0;
  /// Discards the weights, after zeros and `min_weight` have dropped their edges.
  bool unweighted = false;
};

/// A graph in host memory, with its nodes' names. Its arrays follow the rules of CsrView.
class ADVGPU_API Graph {
 public:
  /// Builds a graph from a list of edges, which it copies. `weights` is empty, or has one value for
  /// each edge.
  ///
  /// An unweighted edge counts once however often it is listed. If a weighted edge is listed
  /// several times in one direction, its weights add up. An undirected edge then takes the larger
  /// of its two directions. An edge of weight zero is dropped, and so is a self-loop, but their
  /// nodes stay.
  ///
  ///     const std::vector<advgpu::Edge> edges{{0, 1}, {1, 2}};
  ///     const advgpu::Graph path(advgpu::Names::numbered(3), edges);
  Graph(Names names, std::span<const Edge> edges, std::span<const float> weights = {},
        const GraphOptions& options = {});
  Graph(Graph&&) noexcept = default;
  Graph& operator=(Graph&&) noexcept = default;

  const Names& names() const { return names_; }
  std::size_t node_count() const { return names_.size(); }
  /// An undirected edge counts once.
  std::uint64_t edge_count() const { return neighbors_.size() / (directed_ ? 1 : 2); }
  /// The number of nodes whose self-loop was dropped.
  std::uint64_t self_loops() const { return self_loops_; }
  /// The sum of the edges' weights. In an unweighted graph, each edge weighs 1.
  double total_weight() const;
  bool directed() const { return directed_; }
  bool weighted() const { return !weights_.empty(); }

  std::span<const std::uint64_t> offsets() const { return offsets_; }
  std::span<const NodeId> neighbors() const { return neighbors_; }
  /// Empty for an unweighted graph.
  std::span<const float> weights() const { return weights_; }
  std::span<const NodeId> neighbors(NodeId node) const {
    return neighbors().subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
  }

  /// Returns a view that borrows this graph's arrays.
  CsrView view() const {
    return {.nodes = node_count(),
            .offsets = offsets_.data(),
            .neighbors = neighbors_.data(),
            .weights = weighted() ? weights_.data() : nullptr,
            .directed = directed_};
  }

 private:
  friend class DeviceGraph;

  // With the names first, this would also match a caller's Graph(names, {}).
  Graph(bool directed, Names names) : names_(std::move(names)), directed_(directed) {}

  Names names_;
  std::vector<std::uint64_t> offsets_;
  std::vector<NodeId> neighbors_;
  std::vector<float> weights_;
  std::uint64_t self_loops_ = 0;
  bool directed_ = false;
};

}  // namespace advgpu
