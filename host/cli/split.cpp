#include "advgpu/split.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>
#include <string>

#include "commands.hpp"
#include "flags.hpp"
#include "graph_flags.hpp"
#include "output_folder.hpp"

namespace advgpu::cli {
namespace {

struct SplitFlags {
  GraphFlags graph;
  SplitOptions options;
  std::string folder;
  bool json = false;
};

struct PairFile {
  const char* name;
  std::span<const Edge> pairs;
  std::span<const float> weights;
};

void run_split(const SplitFlags& flags) {
  const Split split = split_edges(flags.graph.read(flags.options.threads), flags.options);
  const std::array<PairFile, 5> files{{{"train-neg.tsv", split.train_non_edges},
                                       {"test-pos.tsv", split.test.edges, split.test.weights},
                                       {"test-neg.tsv", split.test.non_edges},
                                       {"valid-pos.tsv", split.valid.edges, split.valid.weights},
                                       {"valid-neg.tsv", split.valid.non_edges}}};
  OutputFolder output(flags.folder);
  output.add_graph("train.tsv", split.train);
  for (const auto& [name, pairs, weights] : files) {
    pairs.empty() ? output.omit(name) : output.add_pairs(name, split.train.names(), pairs, weights);
  }
  output.commit();

  if (flags.json) {
    print_json({{"nodes", split.train.node_count()},
                {"train", split.train.edge_count()},
                {"train_neg", split.train_non_edges.size()},
                {"test_pos", split.test.edges.size()},
                {"test_neg", split.test.non_edges.size()},
                {"valid_pos", split.valid.edges.size()},
                {"valid_neg", split.valid.non_edges.size()}});
  } else {
    fmt::print("Wrote {} training, {} validation and {} test edges to {}\n",
               split.train.edge_count(), split.valid.edges.size(), split.test.edges.size(),
               flags.folder);
  }
}

}  // namespace

void add_split_command(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("split", "Hold out edges, to test link prediction");
  const auto flags = std::make_shared<SplitFlags>();
  SplitOptions& options = flags->options;
  add_graph_flags(command, flags->graph);
  command.add_option("-o,--output", flags->folder, "The folder to write to")->required();
  add_threads_flag(command, options.threads);
  add_seed_flag(command, options.seed);
  add_json_flag(command, flags->json);
  command.add_flag("--keep-degree", options.keep_degree, "Never hold out a node's last edge");
  command.option_defaults()->always_capture_default();
  command.add_option("--test", options.test, "The share of edges to test on");
  command.add_option("--valid", options.valid, "The share of edges to validate on");
  command.add_option("--negative-ratio", options.negative_ratio,
                     "The number of non-edges to draw for each held-out edge");
  command.add_option("--train-negative-ratio", options.train_negative_ratio,
                     "The number of non-edges to draw for each training edge");
  command.callback([flags] { run_split(*flags); });
}

}  // namespace advgpu::cli
