// A graph from PyG's edge_index, built where that lies or by way of the host, and trained.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "advgpu/device_graph.hpp"
#include "advgpu/train.hpp"
#include "bench/kernels/inputs.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu::bench {
namespace {

/// The graph's arcs in a random order, as 2 × E ids of 64 bits in the context's memory.
struct EdgeIndex {
  EdgeIndex(Run& run, const Graph& graph) {
    const std::size_t arcs = graph.neighbors().size();
    // A stride that is prime to the length scatters the arcs, at less cost than a shuffle.
    auto stride = static_cast<std::size_t>(0.618 * static_cast<double>(arcs));
    while (std::gcd(stride, arcs) != 1) ++stride;
    std::vector<std::int64_t> listed(2 * arcs);
    std::vector<float> values(graph.weights().size());
    for (std::size_t arc = 0, place = 0, node = 0; arc < arcs; ++arc) {
      while (graph.offsets()[node + 1] == arc) ++node;
      listed[place] = static_cast<std::int64_t>(node);
      listed[arcs + place] = graph.neighbors()[arc];
      if (graph.weighted()) values[place] = graph.weights()[arc];
      place = (place + stride) % arcs;
    }
    ids = kernels::Buffer<std::int64_t>::copy_of(run.backend(), listed);
    weights = kernels::Buffer<float>::copy_of(run.backend(), values);
    const Memory memory = run.context().memory();
    view = {
        arcs, {ids.data(), 1, memory}, {ids.data() + arcs, 1, memory}, {weights.data(), 1, memory}};
  }

  Cost cost() const {
    const std::size_t bytes = ids.size() * sizeof(std::int64_t) + weights.size() * sizeof(float);
    return {static_cast<double>(view.edges), "listed edges", static_cast<double>(bytes)};
  }

  kernels::Buffer<std::int64_t> ids;
  kernels::Buffer<float> weights;
  EdgeListView view;
};

void check_same_graph(const Graph& found, const Graph& expected) {
  check_result(std::ranges::equal(found.offsets(), expected.offsets()) &&
                   std::ranges::equal(found.neighbors(), expected.neighbors()) &&
                   std::ranges::equal(found.weights(), expected.weights()),
               "the graph is not the one that was listed");
}

void time_device_graph(Run& run, bool weighted) {
  const Graph& graph = large_graph(run.device(), weighted);
  const EdgeIndex list(run, graph);
  const auto build = [&] {
    return DeviceGraph(run.context(), graph.node_count(), list.view, {graph.directed()});
  };
  check_same_graph(build().to_host(), graph);
  run.time(list.cost(), build);
}

/// What a caller must do without DeviceGraph: copy the list out, build, and copy the graph in.
void time_graph_through_host(Run& run) {
  const Graph& graph = large_graph(run.device());
  const EdgeIndex list(run, graph);
  const auto build = [&] {
    const std::vector<std::int64_t> ids = list.ids.to_host();
    std::vector<Edge> edges(list.view.edges);
    for (std::size_t at = 0; at < edges.size(); ++at) {
      edges[at] = {static_cast<NodeId>(ids[at]), static_cast<NodeId>(ids[edges.size() + at])};
    }
    Graph built(Names::numbered(graph.node_count()), edges, list.weights.to_host(),
                {graph.directed(), run.context().threads()});
    const ResidentGraph copied(run.backend(), built.view(), ResidentGraph::Trust::already_checked);
    return built;
  };
  check_same_graph(build(), graph);
  run.time(list.cost(), build);
}

/// The whole default run, from a graph in the context's memory to vectors there.
void time_default_run(Run& run) {
  const Graph& graph = large_graph(run.device());
  const DeviceGraph built(run.context(), graph.node_count(), EdgeIndex(run, graph).view,
                          {graph.directed()});
  const SkipGramOptions options;
  const Resident<float> vectors(run, graph.node_count(), options.dim);
  const double start = seconds_now();
  const Model model = train(run.context(), built.view(), options, {.vectors = vectors.view});
  const double seconds = seconds_now() - start;
  const std::vector<float> hub = vectors.row(hub_of(graph));
  check_result(std::abs(dot_product(hub, hub) - 1) < 1e-3, "the hub has no vector of unit length");
  run.note("epochs", static_cast<double>(model.history.size()));
  run.note("nodes", static_cast<double>(graph.node_count()));
  run.report({static_cast<double>(graph.node_count()), "nodes"}, seconds);
}

const Benchmarks kGraphBuilding([](const Suite& suite) {
  suite.add("build_graph", "unweighted", [](Run& run) { time_device_graph(run, false); });
  suite.add("build_graph", "weighted", [](Run& run) { time_device_graph(run, true); });
  suite.add("build_graph", "through_host", time_graph_through_host);
  suite.add("default_run", time_default_run);
});

}  // namespace
}  // namespace advgpu::bench
