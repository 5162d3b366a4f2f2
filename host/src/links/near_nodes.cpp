#include "host/src/links/near_nodes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "advgpu/neighbors.hpp"
#include "host/src/links/draws.hpp"
#include "host/src/work_meter.hpp"

namespace advgpu::links {
namespace {

constexpr std::size_t kNearNodes = 16;

/// The direction in which a sample of the cell's rows spreads most, roughly.
std::vector<float> widest_direction(const Matrix<float>& rows, std::span<const NodeId> cell,
                                    kernels::RandomStream& random) {
  constexpr std::size_t kSample = 256;
  constexpr int kRounds = 6;
  // The difference of two random rows has no mean to take away.
  Matrix<float> differences(kSample, rows.columns());
  for (std::size_t i = 0; i < kSample; ++i) {
    const auto first = rows.row(cell[random.below(cell.size())]);
    const auto second = rows.row(cell[random.below(cell.size())]);
    std::ranges::transform(first, second, differences.row(i).begin(), std::minus());
  }
  std::vector<float> direction(rows.columns(), 1);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<float> next(rows.columns());
    for (std::size_t i = 0; i < kSample; ++i) {
      const std::span<const float> row = differences.row(i);
      const float along = dot(row, direction) / kSample;
      for (std::size_t column = 0; column < next.size(); ++column) {
        next[column] += along * row[column];
      }
    }
    direction = std::move(next);
  }
  return direction;
}

/// Reorders the nodes, and returns the cells that they then form.
std::vector<std::span<NodeId>> cut_into_cells(const Matrix<float>& rows, std::span<NodeId> nodes,
                                              std::size_t largest, std::uint64_t seed) {
  kernels::RandomStream random = random_stream(seed, Draw::cells, 0);
  std::vector<std::span<NodeId>> cells{nodes};
  std::vector<std::pair<float, NodeId>> places;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    while (cells[index].size() > largest) {
      const std::span<NodeId> cell = cells[index];
      const std::vector<float> direction = widest_direction(rows, cell, random);
      places.clear();
      for (const NodeId node : cell) places.emplace_back(dot(rows.row(node), direction), node);
      std::ranges::sort(places);
      std::ranges::transform(places, cell.begin(), &std::pair<float, NodeId>::second);
      cells[index] = cell.first(cell.size() / 2);
      cells.push_back(cell.subspan(cell.size() / 2));
    }
  }
  return cells;
}

void search_cell(Context& context, const Topology& topology, const Matrix<float>& rows,
                 std::span<const NodeId> cell, Matrix<NodeId>& near) {
  Matrix<float> gathered(cell.size(), rows.columns());
  for (std::size_t i = 0; i < cell.size(); ++i) {
    std::ranges::copy(rows.row(cell[i]), gathered.row(i).begin());
  }
  for (const bool right : {false, true}) {
    std::vector<NodeId> queries;
    std::vector<float> eligible(cell.size(), 1);
    for (NodeId i = 0; i < cell.size(); ++i) {
      if (topology.is_right(cell[i]) != right) continue;
      queries.push_back(i);
      if (!topology.sides.empty()) eligible[i] = 0;
    }
    if (queries.empty()) continue;
    Matrix<NodeId> found(queries.size(), kNearNodes);
    Matrix<float> distances(queries.size(), kNearNodes);
    find_neighbors(context,
                   {.vectors = gathered.view(),
                    .queries = MatrixView<const NodeId>{queries.data(), queries.size(), 1},
                    .eligible = MatrixView<const float>{eligible.data(), eligible.size(), 1}},
                   found.view(), distances.view());
    for (std::size_t i = 0; i < queries.size(); ++i) {
      std::ranges::transform(found.row(i), near.row(cell[queries[i]]).begin(),
                             [&](NodeId place) { return place == kNoNode ? place : cell[place]; });
    }
  }
}

}  // namespace

Matrix<NodeId> find_near_nodes(Context& context, const Topology& topology,
                               const Matrix<float>& rows, std::uint64_t seed,
                               const ProgressCallback& progress) {
  Matrix<NodeId> near(rows.rows(), kNearNodes);
  std::ranges::fill(near.values(), kNoNode);
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < rows.rows(); ++node) {
    if (dot(rows.row(node), rows.row(node)) > 0) nodes.push_back(node);
  }
  if (nodes.empty()) return near;
  // A GPU needs large cells to be busy.
  const std::size_t largest = context.memory() == Memory::device ? 1 << 16 : 1 << 11;
  const auto cells = cut_into_cells(rows, nodes, largest, seed);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    report_progress(progress, index, cells.size());
    search_cell(context, topology, rows, cells[index], near);
  }
  return near;
}

}  // namespace advgpu::links
