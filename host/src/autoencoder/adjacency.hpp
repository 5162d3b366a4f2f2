#pragma once

#include "host/src/plans/resident_graph.hpp"
#include "kernels/layers.hpp"

namespace advgpu {

/// Owns a sparse matrix in a back end's memory.
struct ResidentSparse {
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

  kernels::Backend& backend;
  ResidentSparse normalized;
  kernels::Buffer<float> weights;  ///< Of each entry, over the edges' mean. Empty if unweighted.
};

/// Waits.
double sum_on_host(kernels::Backend& backend, const float* values, std::uint64_t count);

}  // namespace advgpu
