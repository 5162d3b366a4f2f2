// The neighbour search and iAdvT's basis. bench/peers/neighbors.py does the same in PyTorch.
#include "bench/kernels/neighbors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "advgpu/neighbors.hpp"
#include "advgpu/pairs.hpp"

namespace advgpu::bench {
namespace {

/// The last query's furthest neighbour must be as near as its k-th in double precision.
void check_neighbors(const Resident<float>& rows, const Resident<NodeId>& nodes, Metric metric) {
  const std::vector<float> all = rows.buffer.to_host();
  const MatrixView<const float> table{all.data(), rows.view.rows, rows.view.columns};
  const std::size_t query = nodes.view.rows - 1;
  std::vector<double> distances(table.rows);
  for (std::size_t row = 0; row < table.rows; ++row) {
    const double product = dot_product(table.row(query), table.row(row));
    const double squares = dot_product(table.row(row), table.row(row));
    distances[row] = metric == Metric::l2 ? squares - 2 * product : -product / std::sqrt(squares);
  }
  distances[query] = INFINITY;
  const double found = distances.at(nodes.row(query).back());
  const auto kth = distances.begin() + static_cast<std::ptrdiff_t>(nodes.view.columns - 1);
  std::ranges::nth_element(distances, kth);
  check_result(std::abs(found - *kth) < 1e-5, "a neighbour is not among the nearest");
}

Cost search_cost(kernels::TableShape shape, double queries) {
  const auto elements = static_cast<double>(shape.elements());
  return {queries, "queries", 4 * elements, 2 * elements * queries};
}

void direction_basis(Run& run, kernels::TableShape shape) {
  const Resident<float> rows = random_rows(run, shape, 1);
  const Resident<NodeId> nodes(run, shape.nodes, kBasisSize);
  const Resident<float> distances(run, shape.nodes, kBasisSize);
  const auto find = [&] {
    find_direction_basis(run.context(), {rows.view, nodes.view, distances.view});
  };
  find();
  check_neighbors(rows, nodes, Metric::l2);
  run.time(search_cost(shape, shape.nodes), find);
  run.note("rows", shape.nodes);
}

const Benchmarks kNeighbors([](const Suite& suite) {
  const bool gpu = suite.device == Device::cuda;
  const auto rows = static_cast<std::uint32_t>(
      std::max<std::size_t>(large_nodes(suite.device) / (gpu ? 10 : 1), 2000));
  const std::uint32_t queries = gpu ? rows / 8 : 1024;
  const std::pair<const char*, NeighborCase> cases[] = {
      {"k:5", {{rows, 128}, queries}},
      {"k:64", {{rows, 128}, queries, 64}},
      {"duplicates", {{rows / 4, 128}, queries / 4, 5, 100}},
      {"one_query", {{rows, 128}, 1}},
      {"dim:16", {{rows, 16}, queries}},
      {"dim:1024", {{rows / 8, 1024}, queries / 8}}};
  for (const auto& [variant, test] : cases) {
    suite.add("neighbors", variant, [test = test](Run& run) { time_neighbors(run, test); });
  }
  suite.add("direction_basis",
            [=](Run& run) { direction_basis(run, {gpu ? rows : rows / 8, 128}); });
});

}  // namespace

void time_neighbors(Run& run, NeighborCase test) {
  Resident<float> rows = random_rows(run, test.shape, 1);
  if (const std::size_t centers = test.shape.offset(test.clusters); centers != 0) {
    std::vector<float> near = rows.buffer.to_host();
    for (std::size_t i = centers; i < near.size(); ++i)
      near[i] = near[i % centers] + near[i] / 1000;
    rows.buffer.assign(near);
  }
  std::vector<NodeId> first_rows(test.queries);
  std::iota(first_rows.begin(), first_rows.end(), 0);
  Resident<NodeId> queries(run, test.queries, 1);
  queries.buffer.assign(first_rows);
  const Resident<NodeId> nodes(run, test.queries, test.k);
  const Resident<float> distances(run, test.queries, test.k);
  const auto search = [&] {
    find_neighbors(run.context(), {.vectors = rows.view, .queries = queries.view}, nodes.view,
                   distances.view);
  };
  search();
  check_neighbors(rows, nodes, Metric::cosine);
  run.time(search_cost(test.shape, test.queries), search);
  run.note("rows", test.shape.nodes);
}

}  // namespace advgpu::bench
