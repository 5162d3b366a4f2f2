#include "advgpu/generate.hpp"

#include <fmt/format.h>

#include <memory>
#include <string>
#include <vector>

#include "commands.hpp"
#include "flags.hpp"
#include "output_folder.hpp"

namespace advgpu::cli {
namespace {

template <typename Options>
struct GenerateFlags {
  Options options;
  std::string folder;
  bool json = false;

  void add_to(CLI::App& command) {
    command.add_option("-o,--output", folder, "The folder to write to")->required();
    command.add_option("--nodes", options.nodes, "The number of nodes")
        ->check(CLI::Range(std::size_t{2}, kMaxNodes))
        ->capture_default_str();
    add_seed_flag(command, options.seed);
    add_threads_flag(command, options.threads);
    add_json_flag(command, json);
    command.option_defaults()->always_capture_default();
  }

  /// `labels` is empty, or pairs each node with its community.
  void write(const Graph& graph, const std::vector<Edge>& labels = {}) const {
    OutputFolder output(folder);
    output.add_graph("edges.tsv", graph);
    // The names are the numbers from 0, so they spell the communities too.
    if (!labels.empty()) output.add_pairs("labels.tsv", graph.names(), labels);
    output.commit();
    if (json) {
      print_json({{"nodes", graph.node_count()}, {"edges", graph.edge_count()}});
    } else {
      fmt::print("Wrote {} nodes and {} edges to {}\n", graph.node_count(), graph.edge_count(),
                 folder);
    }
  }
};

void add_planted_command(CLI::App& generate) {
  CLI::App& command = *generate.add_subcommand(
      "planted", "Write edges.tsv and labels.tsv, for a graph with known communities");
  const auto flags = std::make_shared<GenerateFlags<PlantedOptions>>();
  flags->add_to(command);
  command.add_option("--communities", flags->options.communities, "The number of communities")
      ->check(CLI::PositiveNumber);
  command.add_option("--degree,--mean-degree", flags->options.mean_degree,
                     "The mean number of neighbours of a node");
  command.add_option("--mixing", flags->options.mixing, "The share of edges between communities");
  command.callback([flags] {
    const PlantedGraph planted = generate_planted(flags->options);
    std::vector<Edge> labels(planted.community.size());
    for (NodeId node = 0; node < labels.size(); ++node) {
      labels[node] = {node, planted.community[node]};
    }
    flags->write(planted.graph, labels);
  });
}

void add_rmat_command(CLI::App& generate) {
  CLI::App& command = *generate.add_subcommand(
      "rmat", "Write edges.tsv, for a graph in which a few nodes have many edges");
  const auto flags = std::make_shared<GenerateFlags<RmatOptions>>();
  flags->add_to(command);
  const CLI::Option* edges =
      command.add_option("--edges", flags->options.edges, "The number of edges")
          ->check(CLI::PositiveNumber)
          ->default_str("10 for each node");
  command.add_option("--skew", flags->options.skew,
                     "How unequal the degrees are, from 0.5 for a uniform random graph to 0.95");
  command.add_flag("--weighted", flags->options.weighted, "Give edges weights from 1 to 10");
  command.add_flag("--directed", flags->options.directed, "Edges go one way");
  command.callback([flags, edges] {
    if (edges->empty()) flags->options.edges = RmatOptions{.nodes = flags->options.nodes}.edges;
    flags->write(generate_rmat(flags->options));
  });
}

}  // namespace

void add_generate_command(CLI::App& app) {
  CLI::App& generate = *app.add_subcommand("generate", "Make a random graph");
  generate.require_subcommand(1);
  add_planted_command(generate);
  add_rmat_command(generate);
}

}  // namespace advgpu::cli
