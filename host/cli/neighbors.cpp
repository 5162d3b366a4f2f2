#include "advgpu/neighbors.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/vector_files.hpp"
#include "commands.hpp"
#include "device_flags.hpp"
#include "formula_note.hpp"
#include "graph_flags.hpp"
#include "progress_bar.hpp"

namespace advgpu::cli {
namespace {

struct NeighborFlags {
  std::string vectors;
  TableOptions table;
  std::vector<std::string> nodes;
  std::uint32_t k = NeighborOptions().k;
  std::string metric = "cosine";
  ContextOptions context;
  std::string output = "-";
  bool json = false;
};

std::vector<NodeId> find_queries(const NeighborFlags& flags, const Names& names) {
  std::vector<NodeId> queries(flags.nodes.empty() ? names.size() : 0);
  std::iota(queries.begin(), queries.end(), 0);
  for (const std::string& name : flags.nodes) {
    const auto node = names.find(name);
    if (!node) throw InputError(fmt::format("'{}' has no node '{}'", flags.vectors, name));
    queries.push_back(*node);
  }
  return queries;
}

/// A node without edges has a row of zeros, which says nothing about what is near it.
Neighbors search_nonzero_rows(Context& context, const NeighborFlags& flags,
                              const NamedVectors& named) {
  std::vector<float> eligible(named.names.size());
  for (std::size_t row = 0; row < eligible.size(); ++row) {
    const auto nonzero = [](float value) { return value != 0; };
    eligible[row] = std::ranges::any_of(named.vectors.row(row), nonzero) ? 1 : 0;
  }
  if (const auto zeros = std::ranges::count(eligible, 0.0F); zeros > 0) {
    fmt::print(stderr, "Left out {} nodes whose vectors are zero, as those without edges are\n",
               zeros);
  }
  std::vector<NodeId> asked = find_queries(flags, named.names);
  Neighbors found{asked, {asked.size(), flags.k}, {asked.size(), flags.k}};
  std::ranges::replace_if(asked, [&](NodeId node) { return eligible[node] == 0; }, kNoNode);
  ProgressBar bar;
  find_neighbors(context,
                 {.vectors = named.vectors.view(),
                  .metric = flags.metric == "l2" ? Metric::l2 : Metric::cosine,
                  .queries = MatrixView<const NodeId>{asked.data(), asked.size(), 1},
                  .eligible = MatrixView<const float>{eligible.data(), eligible.size(), 1},
                  .progress = bar.callback()},
                 found.nodes.view(), found.distances.view());
  return found;
}

/// A node at a time, since a whole document would take many times the memory of the result.
void write_neighbors_json(OutputFile& file, const NeighborFlags& flags, const Names& names,
                          const Neighbors& found) {
  file.write(fmt::format(R"({{"metric":"{}","k":{},"nodes":[)", flags.metric, flags.k));
  for (std::size_t row = 0; row < found.queries.size(); ++row) {
    Json nearest = Json::array();
    for (std::size_t rank = 0; rank < flags.k && found.nodes.row(row)[rank] != kNoNode; ++rank) {
      nearest.push_back({{"node", names[found.nodes.row(row)[rank]]},
                         {"distance", found.distances.row(row)[rank]}});
    }
    const Json entry{{"node", names[found.queries[row]]}, {"neighbors", std::move(nearest)}};
    if (row != 0) file.write(",");
    file.write(entry.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  file.write("]}\n");
}

void run_neighbors(const NeighborFlags& flags) {
  Context context(flags.context);
  OutputFile file(flags.output);
  const NamedVectors named = read_vectors(flags.vectors, flags.table);
  const Neighbors found = search_nonzero_rows(context, flags, named);
  if (flags.json || file.path().extension() == ".json") {
    write_neighbors_json(file, flags, named.names, found);
  } else {
    note_formula_names(named.names);
    write_neighbors(file, named.names, found, context.threads());
  }
  file.commit();
}

}  // namespace

void add_neighbors_command(CLI::App& app) {
  const auto flags = std::make_shared<NeighborFlags>();
  CLI::App& command = *app.add_subcommand("neighbors", "List each node's nearest nodes");
  command.add_option("VECTORS", flags->vectors, "A file of vectors, or - for standard input")
      ->required();
  command
      .add_option("--node", flags->nodes,
                  "A node to list neighbours for. Repeat the flag for more (default: all nodes)")
      ->allow_extra_args(false);
  command.add_option("-k", flags->k, "The number of neighbours for each node")
      ->check(CLI::Range(1U, kMaxNeighbors))
      ->capture_default_str();
  command
      .add_option("--metric", flags->metric,
                  "The distance: cosine is 1 minus the cosine, and l2 is Euclidean")
      ->check(CLI::IsMember({"cosine", "l2"}))
      ->capture_default_str();
  command.add_option("-o,--output", flags->output,
                     "Write a .tsv, .csv or .json file (default: standard output)");
  add_json_flag(command, flags->json);
  add_table_flags(command, flags->table);
  add_device_flags(command, flags->context);
  command.callback([flags] { run_neighbors(*flags); });
}

}  // namespace advgpu::cli
