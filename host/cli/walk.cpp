#include <algorithm>
#include <memory>

#include "advgpu/errors.hpp"
#include "advgpu/walk_writer.hpp"
#include "advgpu/walks.hpp"
#include "commands.hpp"
#include "device_flags.hpp"
#include "formula_note.hpp"
#include "graph_flags.hpp"
#include "progress_bar.hpp"

namespace advgpu::cli {
namespace {

struct WalkFlags {
  GraphFlags graph;
  ContextOptions context;
  WalkOptions options;
  std::string output;
  std::uint32_t walks_per_node = 10;
  std::uint32_t length = 40;
  bool json = false;
};

void run_walk(const WalkFlags& flags) {
  constexpr std::uint64_t kChunkVisits = 1 << 22;
  Context context(flags.context);
  const Graph graph = flags.graph.read(context.threads());
  WalkWriter writer(flags.output, graph.names());
  if (writer.is_table()) note_formula_names(graph.names());
  const PreparedGraph prepared(context, graph);
  const std::uint64_t total = graph.node_count() * flags.walks_per_node;
  fmt::print(stderr, "Taking {} walks on {}\n", total, context.name());

  ProgressBar bar;
  Matrix<NodeId> chunk(std::min(total, kChunkVisits / flags.length), flags.length);
  for (WalkOptions options = flags.options; options.first_walk < total;
       options.first_walk += chunk.rows()) {
    bar.show(static_cast<double>(options.first_walk) / static_cast<double>(total), "");
    MatrixView<NodeId> walks = chunk.view();
    walks.rows = std::min(walks.rows, total - options.first_walk);
    random_walks(context, options, prepared, walks);
    writer.write(walks, context.threads());
  }
  writer.commit();
  if (flags.json)
    print_json({{"output", flags.output}, {"walks", total}, {"device", context.name()}});
}

void add_walk_law_flags(CLI::App& command, WalkLaw& law) {
  constexpr const char* kGroup = "How a walk steps";
  command.add_option("--p", law.p, "A step back has 1/p times its edge's weight, as in node2vec")
      ->group(kGroup);
  command.add_option("--q", law.q, "A step outward has 1/q times its edge's weight")->group(kGroup);
  command.add_flag("--plus", law.plus, "Use node2vec+, which suits weighted graphs")->group(kGroup);
  command
      .add_option("--restart", law.restart,
                  "The chance at each step that a walk goes back to its start")
      ->group(kGroup);
}

}  // namespace

void add_walk_command(CLI::App& app) {
  const auto flags = std::make_shared<WalkFlags>();
  CLI::App& command = *app.add_subcommand("walk", "Write random walks, one on each line");
  add_graph_flags(command, flags->graph);
  command
      .add_option(
          "-o,--output", flags->output,
          "The file for the walks. Spaces separate the names, unless it ends in .tsv or .csv")
      ->required();
  command
      .add_option("--walks-per-node", flags->walks_per_node,
                  "The number of walks that start at each node")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  command.add_option("--length", flags->length, "The number of nodes in a walk")
      ->check(CLI::Range(1U, kMaxWalkLength))
      ->capture_default_str();
  add_walk_law_flags(command, flags->options.law);
  add_seed_flag(command, flags->options.seed);
  add_device_flags(command, flags->context);
  add_json_flag(command, flags->json);
  command.callback([flags] { run_walk(*flags); });
}

}  // namespace advgpu::cli
