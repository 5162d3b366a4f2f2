#include <memory>

#include "advgpu/autoencoder.hpp"
#include "advgpu/vector_files.hpp"
#include "commands.hpp"
#include "device_flags.hpp"
#include "feature_flags.hpp"
#include "formula_note.hpp"

namespace advgpu::cli {
namespace {

struct EmbedFlags {
  std::string checkpoint;
  GraphFlags graph;
  FeatureFlags features;
  ContextOptions context;
  std::string output;
  bool json = false;
};

void run_embed(const EmbedFlags& flags) {
  Context context(flags.context);
  const Encoder encoder = read_encoder(flags.checkpoint);
  const FeaturedGraph input = flags.features.read(flags.graph, context.threads(), &encoder);
  for (const std::string& note : unseen_categories(encoder, input.features())) {
    fmt::print(stderr, "Note: {}\n", note);
  }
  VectorWriter writer(flags.output, input.graph.names());
  if (writer.is_table()) note_formula_names(input.graph.names());
  const Matrix<float> vectors = embed(context, encoder, {context, input.graph}, input.features());
  writer.write(vectors.view(), context.threads());
  fmt::print(stderr, "Embedded {} nodes on {}\n", vectors.rows(), context.name());
  if (!flags.json) return;
  print_json({{"output", flags.output},
              {"nodes", vectors.rows()},
              {"dim", vectors.columns()},
              {"device", context.name()}});
}

}  // namespace

void add_embed_command(CLI::App& app) {
  const auto flags = std::make_shared<EmbedFlags>();
  CLI::App& command =
      *app.add_subcommand("embed", "Embed a new or grown graph with a trained autoencoder");
  command
      .add_option("CHECKPOINT", flags->checkpoint,
                  "The model file that train wrote with --features and --checkpoint")
      ->required();
  add_graph_flags(command, flags->graph);
  add_feature_flags(command, flags->features)->required();
  command
      .add_option("-o,--output", flags->output,
                  "The file for the vectors, in any format that train writes")
      ->required();
  add_device_flags(command, flags->context);
  add_json_flag(command, flags->json);
  command.callback([flags] { run_embed(*flags); });
}

}  // namespace advgpu::cli
