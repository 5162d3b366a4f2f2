#include <algorithm>
#include <memory>
#include <vector>

#include "commands.hpp"
#include "flags.hpp"
#include "graph_flags.hpp"

namespace advgpu::cli {
namespace {

struct InfoFlags {
  GraphFlags graph;
  unsigned threads = 0;
  bool json = false;
};

Json describe_reading(const ReadReport& report) {
  Json reading{{"format", report.format}};
  if (!report.separator.empty()) {
    reading["separator"] = report.separator;
    reading["header_line"] = report.header_line == 0 ? Json() : Json(report.header_line);
  }
  if (!report.source.empty()) {
    reading["source"] = report.source;
    reading["target"] = report.target;
    reading["ignored_columns"] = report.ignored_columns;
  }
  reading["weight"] = report.weight.empty() ? Json() : Json(report.weight);
  reading["records"] = report.records;
  return reading;
}

void run_info(const InfoFlags& flags) {
  ReadReport report;
  const Graph graph = flags.graph.read(flags.threads, &report);
  std::vector<bool> isolated(graph.node_count());
  std::size_t max_degree = 0;
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    max_degree = std::max(max_degree, graph.neighbors(node).size());
    isolated[node] = graph.neighbors(node).empty();
  }
  if (graph.directed()) {
    for (const NodeId target : graph.neighbors()) isolated[target] = false;
  }
  print_json({{"nodes", graph.node_count()},
              {"edges", graph.edge_count()},
              {"self_loops", graph.self_loops()},
              {"total_weight", graph.total_weight()},
              {"directed", graph.directed()},
              {"weighted", graph.weighted()},
              {"bipartite", !node_sides(graph).empty()},
              {"isolated_nodes", std::count(isolated.begin(), isolated.end(), true)},
              {"max_degree", max_degree},
              {"read_as", describe_reading(report)}},
             flags.json ? -1 : 2);
}

}  // namespace

void add_info_command(CLI::App& app) {
  const auto flags = std::make_shared<InfoFlags>();
  CLI::App& command = *app.add_subcommand(
      "info", "Count a graph's nodes and edges, and show how its file was read");
  add_graph_flags(command, flags->graph);
  add_threads_flag(command, flags->threads);
  add_json_flag(command, flags->json);
  command.callback([flags] { run_info(*flags); });
}

}  // namespace advgpu::cli
