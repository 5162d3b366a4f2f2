// From a trained target table to the vectors that users get.
#pragma once

#include <cstdint>

#include "kernels/math/csr.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

/// Writes kRowAlignment columns of a blend of a node's unit row and the mean of its neighbours'
/// unit rows, by weight and in both directions.
struct SmoothRows {
  /// A larger hub takes this many, evenly spaced, so that no thread is left with a long run.
  static constexpr std::uint32_t kMostNeighbors = 1024;

  GraphRef graph;
  GraphRef reverse;  ///< Read only if the graph is directed.
  const float* rows;
  TableShape shape;
  const float* norms;
  float smoothing;  ///< The neighbours' share.
  Node first;       ///< The node of the first row of `out`.
  float* out;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t place = index * kRowAlignment;
    const Node node = first + static_cast<Node>(place / shape.stride());
    const float* const columns = rows + place % shape.stride();
    float sum[kRowAlignment] = {};
    const double leaving = graph.strength(node);
    const double total = leaving + (graph.directed ? reverse.strength(node) : 0);
    add_unit_row(sum, total > 0 ? 1 - smoothing : 1, columns, node);
    if (smoothing > 0 && total > 0) {
      const auto share = static_cast<float>(leaving / total);
      add_mean(sum, smoothing * share, columns, graph, node);
      if (graph.directed) add_mean(sum, smoothing * (1 - share), columns, reverse, node);
    }
    ADVGPU_UNROLL
    for (std::uint32_t i = 0; i < kRowAlignment; ++i) out[place + i] = sum[i];
  }

 private:
  ADVGPU_INLINE void add_unit_row(float* sum, float weight, const float* columns, Node node) const {
    const float factor = norms[node] > 0 ? weight / norms[node] : 0;
    const float* const values = columns + shape.offset(node);
    ADVGPU_UNROLL
    for (std::uint32_t i = 0; i < kRowAlignment; ++i) sum[i] += factor * values[i];
  }

  // Training keeps only the alias table, whose entries add up to the weights.
  ADVGPU_INLINE void add_mean(float* sum, float weight, const float* columns, const GraphRef& edges,
                              Node node) const {
    const Row row = edges.row(node);
    const std::uint32_t spacing = ceil_div(greater(row.degree, 1U), kMostNeighbors);
    const float each = weight / static_cast<float>(ceil_div(greater(row.degree, 1U), spacing));
    for (std::uint64_t edge = row.begin; edge < row.end(); edge += spacing) {
      float kept = 1;
      if (edges.alias != nullptr) {
        const AliasEntry entry = edges.alias[edge];
        kept = static_cast<float>(entry.keep) * 0x1p-32F;
        add_unit_row(sum, each * (1 - kept), columns, edges.neighbors[row.begin + entry.alias]);
      }
      add_unit_row(sum, each * kept, columns, edges.neighbors[edge]);
    }
  }
};

/// Writes kRowAlignment columns of a row times a square matrix, whose rows are padded alike.
struct MultiplyRows {
  const float* rows;
  TableShape shape;
  const float* matrix;
  float* out;

  ADVGPU_INLINE std::uint64_t count() const { return shape.elements() / kRowAlignment; }

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t place = index * kRowAlignment;
    const std::uint64_t column = place % shape.stride();
    const float* const row = rows + (place - column);
    float sum[kRowAlignment] = {};
    for (std::uint32_t k = 0; k < shape.dim; ++k) {
      const float* const factors = matrix + shape.offset(k) + column;
      ADVGPU_UNROLL
      for (std::uint32_t i = 0; i < kRowAlignment; ++i) sum[i] += row[k] * factors[i];
    }
    ADVGPU_UNROLL
    for (std::uint32_t i = 0; i < kRowAlignment; ++i) out[place + i] = sum[i];
  }
};

}  // namespace advgpu::kernels
