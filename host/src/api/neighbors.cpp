#include "advgpu/neighbors.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "host/src/plans/staged.hpp"
#include "host/src/plans/validate.hpp"
#include "host/src/work_meter.hpp"
#include "kernels/neighbors.hpp"

namespace advgpu {

static_assert(kMaxNeighbors == kernels::kMaxNeighbors);

namespace {

/// Each piece of the queries prepares the whole table again, so it is about a second's work.
std::size_t queries_between_reports(const kernels::Backend& backend, kernels::TableShape shape) {
  constexpr std::size_t kProductsOnACore = std::size_t{1} << 35;
  constexpr std::size_t kLeastOnACore = 1024;
  constexpr std::size_t kCoresOfAGpu = 1024;
  const std::size_t cores = backend.is_device() ? kCoresOfAGpu : backend.threads();
  const std::size_t affordable = kProductsOnACore / (std::size_t{shape.nodes} * shape.stride()) + 1;
  return cores * kernels::round_up(affordable, kLeastOnACore);
}

}  // namespace

void find_neighbors(Context& context, const NeighborInput& input, MatrixView<NodeId> nodes,
                    MatrixView<float> distances) {
  const kernels::TableShape shape = table_shape("vectors", input.vectors);
  kernels::Backend& backend = context.backend_for(KernelFamily::neighbors, shape.dim);
  const kernels::TableShape asking =
      input.query_vectors ? table_shape("query_vectors", *input.query_vectors) : shape;
  if (asking.dim != shape.dim) {
    throw InputError(fmt::format("the query vectors have {} columns, and the others have {}",
                                 asking.dim, shape.dim));
  }
  const std::size_t count = input.queries ? input.queries->rows : asking.nodes;
  require_range("k", nodes.columns, 1, kMaxNeighbors);
  require_range("the number of queries", count, 0, kMaxNodes);
  require_shape("nodes", nodes, count, nodes.columns);
  require_shape("distances", distances, count, nodes.columns);

  const std::size_t piece = input.progress ? queries_between_reports(backend, shape) : count;
  std::vector<NodeId> all_rows;
  Staged<const NodeId> queries;
  if (input.queries) {
    require_shape("queries", *input.queries, count, 1);
    queries = {backend, *input.queries};
    validate_nodes(backend, "queries", queries.data(), count, 1, asking.nodes);
  } else if (piece < count) {
    all_rows.resize(count);
    std::iota(all_rows.begin(), all_rows.end(), 0);
    queries = {backend, {all_rows.data(), count, 1}};
  }
  Staged<const float> eligible;
  if (input.eligible) {
    require_shape("eligible", *input.eligible, shape.nodes, 1);
    eligible = {backend, *input.eligible};
  }
  const auto rows = stage_table(backend, input.vectors);
  validate_magnitudes(backend, "vectors", rows.data(), shape);
  Staged<const float> outside;
  if (input.query_vectors) {
    outside = stage_table(backend, *input.query_vectors);
    validate_magnitudes(backend, "query_vectors", outside.data(), asking);
  }

  const Staged<NodeId> found(backend, nodes, Contents::discard);
  const Staged<float> measured(backend, distances, Contents::discard);
  const auto piece_at = [&](std::size_t first) {
    return kernels::NeighborJob{
        .rows = rows.data(),
        .shape = shape,
        .queries = queries.data() + first,
        .query_count = static_cast<std::uint32_t>(std::min(piece, count - first)),
        .eligible = eligible.data(),
        .metric = input.metric == Metric::l2 ? kernels::Metric::l2 : kernels::Metric::cosine,
        .k = static_cast<std::uint32_t>(nodes.columns),
        .neighbors = found.data() + first * nodes.columns,
        .distances = measured.data() + first * nodes.columns,
        .outside_rows = outside.data(),
        .outside_count = input.query_vectors ? asking.nodes : 0};
  };
  const kernels::NeighborSearcher search = backend.neighbors().prepare(backend, piece_at(0));
  for (std::size_t first = 0; first < count; first += piece) {
    if (first > 0) backend.wait();
    report_progress(input.progress, first, count);
    search(piece_at(first));
  }
  found.write_back();
  measured.write_back();
  report_progress(input.progress, 1, 1);
}

Neighbors neighbors(Context& context, MatrixView<const float> vectors,
                    const NeighborOptions& options) {
  require_range("k", options.k, 1, kMaxNeighbors);
  NeighborInput input{.vectors = vectors,
                      .metric = options.metric,
                      .progress = options.progress,
                      .query_vectors = options.query_vectors};
  const std::size_t rows = table_shape("vectors", vectors).nodes;
  std::vector<float> eligible;
  if (options.among) {
    eligible.resize(rows);
    for (const NodeId row : *options.among) {
      if (row >= rows) throw InputError(fmt::format("there is no row {} to search among", row));
      eligible[row] = 1;
    }
    input.eligible = MatrixView<const float>{eligible.data(), rows, 1};
  }
  std::vector<NodeId> queries;
  if (options.queries) {
    queries = *options.queries;
  } else {
    queries.resize(table_shape("query_vectors", options.query_vectors.value_or(vectors)).nodes);
    std::iota(queries.begin(), queries.end(), 0);
  }
  const std::size_t count = queries.size();
  Neighbors found{std::move(queries), {count, options.k}, {count, options.k}};
  input.queries = MatrixView<const NodeId>{found.queries.data(), count, 1};
  find_neighbors(context, input, found.nodes.view(), found.distances.view());
  return found;
}

}  // namespace advgpu
