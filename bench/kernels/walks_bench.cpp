// Walks, and the tables that sampling needs.
#include <algorithm>

#include "advgpu/tiles.hpp"
#include "advgpu/walks.hpp"
#include "bench/kernels/inputs.hpp"
#include "host/src/plans/resident_graph.hpp"

namespace advgpu::bench {
namespace {

/// On a sample of the steps. A walk may also restart, or go against a directed edge.
void check_walks(const Graph& graph, const Resident<NodeId>& walks) {
  std::size_t steps = 0;
  for (std::size_t row = 0; row < walks.view.rows; row += walks.view.rows / 100 + 1) {
    const std::vector<NodeId> walk = walks.row(row);
    for (std::size_t i = 1; i < kTileWalk && walk[i] != kNoNode; ++i, ++steps) {
      check_result(are_joined(graph, walk[i - 1], walk[i]) || walk[i] == walk[0],
                   "a walk left the graph's edges");
    }
  }
  check_result(steps > 0, "no walk took a step");
}

/// A step reads two offsets and a neighbour, and writes a node. Only the neighbour counts as a
/// random read.
void time_walks(Run& run, bool weighted, WalkLaw law, bool as_tiles = false) {
  const Graph& graph = large_graph(run.device(), weighted);
  const PreparedGraph prepared(run.context(), graph);
  const Resident<NodeId> walks(run, std::min<std::size_t>(graph.node_count(), 1 << 20),
                               as_tiles ? kTileColumns : kTileWalk);
  WalkOptions options{.law = law};
  const auto draw = [&] {
    ++options.epoch;
    as_tiles ? sample_tiles(run.context(), options, prepared, walks.view)
             : random_walks(run.context(), options, prepared, walks.view);
  };
  draw();
  check_walks(graph, walks);
  const std::vector<NodeId> nodes = walks.buffer.to_host();
  const auto draws = static_cast<double>(
      std::ranges::count_if(nodes, [](NodeId node) { return node != kNoNode; }) - walks.view.rows);
  run.time({draws, as_tiles ? "draws" : "steps", draws * (graph.weighted() ? 32 : 24), 0, draws},
           draw);
}

/// Each item's chance in the table must be its share of the weights.
void check_alias(Run& run, const kernels::AliasEntry* resident, std::span<const float> weights) {
  std::vector<kernels::AliasEntry> table(weights.size());
  run.backend().copy({table.data(), resident, std::span(table).size_bytes()});
  std::vector<float> chances(weights.size());
  for (std::size_t i = 0; i < table.size(); ++i) {
    chances[i] += static_cast<float>(table[i].keep) * 0x1p-32F;
    chances[table[i].alias] += 1 - static_cast<float>(table[i].keep) * 0x1p-32F;
  }
  double total = 0;
  for (const float weight : weights) total += weight;
  ExpectedRow expected;
  expected.add(static_cast<double>(weights.size()) / total, weights);
  expected.check(chances, 1e-3);
}

/// On a GPU this includes the graph's upload.
void edge_alias_tables(Run& run) {
  const Graph& graph = large_graph(run.device(), true);
  const NodeId hub = hub_of(graph);
  const std::uint64_t first = graph.offsets()[hub];
  check_alias(run,
              PreparedGraph(run.context(), graph).resident(run.context()).forward().alias + first,
              graph.weights().subspan(first, graph.neighbors(hub).size()));
  const auto arcs = static_cast<double>(graph.neighbors().size());
  run.time({arcs, "entries", 12 * arcs}, [&] { PreparedGraph(run.context(), graph); });
}

/// With the degrees, and a directed graph's reversal.
void negative_alias_table(Run& run) {
  const Graph& graph = large_graph(run.device());
  {
    const PreparedGraph prepared(run.context(), graph);
    const Degrees& degrees = prepared.resident(run.context()).degrees();
    check_alias(run, degrees.negatives.data(), degrees.relative.to_host());
  }
  const auto nodes = static_cast<double>(graph.node_count());
  run.time({nodes, "nodes", 20 * nodes},
           [&] { PreparedGraph(run.context(), graph).resident(run.context()).degrees(); });
}

const Benchmarks kWalks([](const Suite& suite) {
  suite.add("uniform_walks", [](Run& run) { time_walks(run, false, {}); });
  suite.add("weighted_walks", [](Run& run) { time_walks(run, true, {}); });
  suite.add("node2vec_walks", [](Run& run) { time_walks(run, false, {.p = 0.5F, .q = 2}); });
  suite.add("node2vec_plus_walks",
            [](Run& run) { time_walks(run, true, {.p = 0.5F, .q = 2, .plus = true}); });
  suite.add("restart_walks", [](Run& run) { time_walks(run, false, {.restart = 0.15F}); });
  suite.add("sample_tiles", [](Run& run) { time_walks(run, false, {}, true); });
  suite.add("edge_alias_tables", edge_alias_tables);
  suite.add("negative_alias_table", negative_alias_table);
});

}  // namespace
}  // namespace advgpu::bench
