// The three products of the spectral start, at 128 columns. On a GPU, `blend` is our gather kernel,
// and `sparse_product/dim:128` is nearly the same product on cuSPARSE.
#include "bench/kernels/inputs.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu::bench {
namespace {

constexpr std::uint32_t kStartDim = 128;

void time_blend(Run& run) {
  const Graph& graph = large_undirected_graph(run.device());
  const ResidentGraph resident(run.backend(), graph.view(), ResidentGraph::Trust::already_checked);
  const kernels::TableShape shape = shape_of(graph, kStartDim);
  const Resident<float> rows = random_rows(run, shape, 1);
  const Resident<float> out(run, shape.nodes, shape.dim);
  const auto ones =
      kernels::Buffer<float>::copy_of(run.backend(), std::vector<float>(shape.nodes, 1));
  const auto blend = [&] {
    run.backend().tables().blend({.edges = {resident.forward()},
                                  .rows = rows.view.data,
                                  .shape = shape,
                                  .shared = 1,
                                  .factors = ones.data(),
                                  .out = out.view.data});
  };
  blend();

  double terms = 0;
  NodeId checked = 0;
  for (NodeId node = 0; node < shape.nodes; ++node) {
    const std::size_t degree = graph.neighbors(node).size();
    const std::size_t spacing =
        kernels::ceil_div(degree + (degree == 0 ? 1 : 0), kernels::BlendJob::kMostNeighbors);
    terms += static_cast<double>(kernels::ceil_div(degree, spacing));
    if (degree > 0 && spacing == 1) checked = node;
  }
  ExpectedRow expected;
  for (const NodeId other : graph.neighbors(checked))
    expected.add(1 / static_cast<double>(graph.neighbors(checked).size()), rows.row(other));
  expected.check(out.row(checked), 1e-4);
  run.time({terms, "entries", 4 * (2 * terms + (terms + 2. * shape.nodes) * shape.dim)}, blend);
}

void time_orthonormalizing(Run& run, bool gram_only) {
  kernels::TableKernels& tables = run.backend().tables();
  const kernels::TableShape shape{static_cast<std::uint32_t>(large_nodes(run.device())), kStartDim};
  const Resident<float> rows = random_rows(run, shape, 1);
  const double nodes = shape.nodes;
  if (gram_only) {
    const kernels::Buffer<double> gram(run.backend(), shape.offset(shape.dim));
    const kernels::Buffer<float> part_sums(run.backend(), tables.gram_parts(shape) * gram.size());
    const auto sum = [&] {
      tables.gram({rows.view.data, shape, tables.gram_parts(shape), part_sums.data(), gram.data()});
    };
    sum();
    const std::vector<double> sums = gram.to_host();
    double trace = 0;
    for (std::uint32_t i = 0; i < shape.dim; ++i) trace += sums[shape.offset(i) + i];
    check_result(std::abs(trace / nodes - 1) < 0.05,
                 "the trace is not the sum of the squared norms");
    return run.time({nodes, "rows", 4 * nodes * shape.dim, nodes * shape.dim * shape.dim}, sum);
  }
  const Resident<float> matrix = random_rows(run, {shape.dim, shape.dim}, 2);
  const Resident<float> out(run, shape.nodes, shape.dim);
  const auto transform = [&] {
    tables.transform({rows.view.data, shape, matrix.view.data, out.view.data});
  };
  transform();
  ExpectedRow expected;
  const std::vector<float> last = rows.row(shape.nodes - 1);
  for (std::uint32_t k = 0; k < shape.dim; ++k) expected.add(last[k], matrix.row(k));
  expected.check(out.row(shape.nodes - 1), 1e-4);
  run.time({nodes, "rows", 8 * nodes * shape.dim, 2 * nodes * shape.dim * shape.dim}, transform);
}

const Benchmarks kStartProducts([](const Suite& suite) {
  suite.add("blend", time_blend);
  suite.add("gram", [](Run& run) { time_orthonormalizing(run, true); });
  suite.add("transform", [](Run& run) { time_orthonormalizing(run, false); });
});

}  // namespace
}  // namespace advgpu::bench
