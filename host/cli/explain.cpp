#include <memory>

#include "advgpu/checkpoint.hpp"
#include "advgpu/errors.hpp"
#include "commands.hpp"
#include "flags.hpp"
#include "model_file.hpp"

namespace advgpu::cli {
namespace {

struct ExplainFlags {
  std::string checkpoint;
  std::string node;
  bool json = false;
};

Json influences_as_json(const Names& names, const std::vector<Influence>& influences) {
  Json list = Json::array();
  for (const Influence& influence : influences) {
    list.push_back({{"node", names[influence.neighbor]},
                    {"weight", influence.weight},
                    {"distance", influence.distance}});
  }
  return list;
}

void print_influences(const Names& names, const char* role,
                      const std::vector<Influence>& influences) {
  if (influences.empty()) return;
  fmt::print("As a {}:\n{:>10}{:>10}  {}\n", role, "weight", "distance", "direction");
  for (const Influence& influence : influences) {
    fmt::print("{:>+10.3f}{:>10.3f}  {} {}\n", influence.weight, influence.distance,
               influence.weight < 0 ? "away from" : "towards", names[influence.neighbor]);
  }
}

void run_explain(const ExplainFlags& flags) {
  const Checkpoint model = open_model(flags.checkpoint);
  const std::optional<NodeId> node = model.names().find(flags.node);
  if (!node)
    throw InputError(fmt::format("{} has no node named \"{}\"", flags.checkpoint, flags.node));
  const Explanation explanation = model.explain(*node);
  if (flags.json) {
    return print_json(
        {{"node", flags.node},
         {"neighbors", influences_as_json(model.names(), explanation.as_target)},
         {"context_neighbors", influences_as_json(model.names(), explanation.as_context)}});
  }
  if (explanation.as_target.empty() && explanation.as_context.empty()) {
    return fmt::print("{} was in no pair, so it was never perturbed\n", flags.node);
  }
  fmt::print("How the adversary moves {}\n", flags.node);
  print_influences(model.names(), "target", explanation.as_target);
  print_influences(model.names(), "context", explanation.as_context);
}

}  // namespace

void add_explain_command(CLI::App& app) {
  const auto flags = std::make_shared<ExplainFlags>();
  CLI::App& command = *app.add_subcommand(
      "explain", "Show which nodes the iadvt adversary moves a node towards or away from");
  command
      .add_option("CHECKPOINT", flags->checkpoint,
                  "The model file that train wrote with --adversary iadvt and --checkpoint")
      ->required();
  command.add_option("--node", flags->node, "The node's name")->required();
  add_json_flag(command, flags->json);
  command.callback([flags] { run_explain(*flags); });
}

}  // namespace advgpu::cli
