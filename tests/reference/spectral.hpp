// The spectral start of docs/methods.md, with dense matrices and Gram and Schmidt's method.
#pragma once

#include <algorithm>

#include "advgpu/graph.hpp"
#include "tests/reference/dense.hpp"

namespace advgpu::reference {

/// Returns the matrix of one step: a row has the node's weights in both directions over their sum,
/// each times its other end's damping.
inline Table damped_steps(const Graph& graph) {
  const std::size_t nodes = graph.node_count();
  Table steps(nodes, Vector(nodes));
  Vector degrees(nodes);
  for (NodeId node = 0; node < nodes; ++node) {
    for (auto edge = graph.offsets()[node]; edge < graph.offsets()[node + 1]; ++edge) {
      const NodeId other = graph.neighbors()[edge];
      const double weight = graph.weighted() ? graph.weights()[edge] : 1;
      steps[node][other] += weight;
      steps[other][node] += weight;
      for (const NodeId end : {node, other}) degrees[end] += graph.directed() ? 1 : 0.5;
    }
  }
  const Vector ones(nodes, 1);
  const double mean =
      dot(degrees, ones) / static_cast<double>(nodes - std::ranges::count(degrees, 0.0));
  for (Vector& row : steps) {
    const double strength = std::max(dot(row, ones), 1e-300);
    for (std::size_t i = 0; i < nodes; ++i)
      row[i] *= degrees[i] / (degrees[i] + mean / 2) / strength;
  }
  return steps;
}

/// Returns matrix * rows + shift * rows.
inline Table shifted_product(const Table& matrix, const Table& rows, double shift) {
  Table out;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Vector sum = scaled(shift, rows[i]);
    for (std::size_t j = 0; j < rows.size(); ++j) sum = plus(sum, matrix[i][j], rows[j]);
    out.push_back(sum);
  }
  return out;
}

inline void orthonormalize_columns(Table& rows) {
  const auto product = [&](std::size_t a, std::size_t b) {
    double sum = 0;
    for (const Vector& row : rows) sum += row[a] * row[b];
    return sum;
  };
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    for (std::size_t earlier = 0; earlier < column; ++earlier) {
      const double overlap = product(column, earlier);
      for (Vector& row : rows) row[column] -= overlap * row[earlier];
    }
    const double length = std::sqrt(product(column, column));
    for (Vector& row : rows) row[column] /= length;
  }
}

/// This is the start of a small sparse graph, which takes six rounds.
inline Table spectral_start(const Graph& graph, Table rows) {
  const Table steps = damped_steps(graph);
  for (int round = 1; round <= 6; ++round) {
    rows = shifted_product(steps, shifted_product(steps, rows, 0.3), 0);
    if (round != 2 && round < 5) continue;
    for (Vector& row : rows) row = unit(row);
    if (round < 6) orthonormalize_columns(rows);
  }
  return rows;
}

}  // namespace advgpu::reference
