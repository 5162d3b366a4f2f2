#pragma once

#include "host/src/plans/reductions.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "kernels/layers.hpp"

namespace advgpu {

/// Owns a sparse matrix in a back end's memory.
struct ResidentSparse {
  ResidentSparse() = default;
  ResidentSparse(kernels::Arena arena, std::uint32_t rows, std::uint32_t column_count,
                 std::uint64_t entries)
      : columns(column_count),
        offsets(arena, rows + std::size_t{1}),
        indices(arena, entries),
        values(arena, entries),
        sources(arena, entries) {}

  std::uint32_t columns = 0;
  kernels::Buffer<std::uint64_t> offsets;
  kernels::Buffer<NodeId> indices;
  kernels::Buffer<float> values;
  kernels::Buffer<NodeId> sources;

  kernels::SparseRef ref() const {
    return {static_cast<std::uint32_t>(offsets.size() - 1),
            columns,
            indices.size(),
            offsets.data(),
            indices.data(),
            values.data(),
            sources.data()};
  }
};

/// A graph with a self-loop on each node.
struct Adjacency {
  /// Throws OptionError for a directed graph.
  explicit Adjacency(const ResidentGraph& graph);

  std::uint32_t nodes() const { return normalized.columns; }

  /// Prepares out = normalized * in. The matrix is symmetric, so it takes a gradient back too.
  kernels::Work propagation(const float* in, float* out, std::uint32_t dim,
                            kernels::ProductWorkspace& workspace) const {
    return arena.backend().layers().prepare(kernels::SparseProduct{normalized.ref(), in, out, dim},
                                            workspace);
  }

  kernels::Arena arena;
  ResidentSparse normalized;
  /// Each entry's weight over the edges' mean. It is empty if the graph has no weights.
  kernels::Buffer<float> weights;
};

}  // namespace advgpu
