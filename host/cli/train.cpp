#include "advgpu/train.hpp"

#include <memory>
#include <optional>

#include "advgpu/errors.hpp"
#include "advgpu/vector_files.hpp"
#include "commands.hpp"
#include "device_flags.hpp"
#include "formula_note.hpp"
#include "graph_flags.hpp"
#include "train_flags.hpp"
#include "train_progress.hpp"
#include "walk_flags.hpp"

namespace advgpu::cli {
namespace {

std::string progress_note(const Progress& progress) {
  if (progress.search) return fmt::format("finding neighbours, {:.0f}%", 100 * *progress.search);
  return progress.history.empty() ? "" : fmt::format("loss {:.3f}", progress.history.back().loss);
}

Model train_with_progress(Context& context, const Graph& graph, const SkipGramOptions& options,
                          TrainControl control) {
  ProgressBar bar;
  // Without a checkpoint there is nothing to save, so a signal just ends the process.
  const InterruptGuard interrupt(!control.checkpoint.empty());
  bool announced = false;
  control.progress = [&](const Progress& progress) {
    if (!std::exchange(announced, true)) {
      announce(context, graph, as_flags(to_json(progress.options), false), progress.fraction);
      if (control.init != nullptr) {
        fmt::print(stderr, "Starting from earlier vectors for {} of the nodes\n",
                   progress.warm_nodes);
      }
      if (progress.dropped_nodes != 0) {
        fmt::print(stderr, "Dropped {} of the earlier nodes, which the graph does not have\n",
                   progress.dropped_nodes);
      }
    }
    bar.show(progress.fraction, progress_note(progress));
    return !interrupt.requested();
  };
  control.save_failed = [&](const OutputError& error) { warn_of_failed_save(bar, error); };
  try {
    return train(context, graph, options, control);
  } catch (const Cancelled&) {
    end_stopped(bar, interrupt, control.checkpoint.string());
  }
}

void print_training(const TrainFlags& flags, const Context& context, const Graph& graph,
                    const Model& model, double seconds) {
  fmt::print(stderr, "Trained in {:.2f} s, to a loss of {:.3f}\n", seconds,
             model.history.back().loss);
  if (!flags.json) return;
  Json epochs = Json::array();
  for (const EpochReport& epoch : model.history) {
    epochs.push_back({{"loss", epoch.loss},
                      {"adversarial_loss", epoch.adversarial_loss},
                      {"mean_norm", epoch.mean_norm},
                      {"radius", epoch.radius}});
  }
  Json result{{"output", flags.output},
              {"nodes", graph.node_count()},
              {"edges", graph.edge_count()},
              {"device", context.name()},
              {"options", Json::parse(to_json(model.options))},
              {"seconds", seconds},
              {"history", epochs}};
  if (!flags.init.empty()) {
    result["warm_nodes"] = model.warm_nodes;
    result["dropped_nodes"] = model.dropped_nodes;
  }
  print_json(result);
}

void run_train(const TrainFlags& flags, bool dim_given) {
  validate(flags.options);
  Context context(flags.context);
  const Graph graph = flags.graph.read(context.threads());
  VectorWriter writer(flags.output, graph.names());
  if (writer.is_table()) note_formula_names(graph.names());
  TrainControl control = flags.control;
  control.checkpoint = flags.checkpoint;
  SkipGramOptions options = flags.options;
  WarmStart init;
  if (!flags.init.empty()) {
    init = read_warm_start(flags.init);
    if (!dim_given) options.dim = static_cast<std::uint32_t>(init.vectors.columns());
    control.init = &init;
  }
  std::optional<VectorWriter> context_writer;
  control.return_contexts = !flags.context_output.empty();
  if (control.return_contexts) context_writer.emplace(flags.context_output, graph.names());

  const Stopwatch watch;
  double seconds = 0;
  const auto write = [&](const Model& model) {
    seconds = watch.seconds();
    writer.write(model.vectors.view(), context.threads());
    if (context_writer) context_writer->write(model.context_vectors.view(), context.threads());
  };
  const Model model =
      train_and_write([&] { return train_with_progress(context, graph, options, control); }, write);
  print_training(flags, context, graph, model, seconds);
}

void add_model_flag(CLI::App& command, TrainFlags& flags) {
  std::vector<std::string> names(kMethodNames.begin(), kMethodNames.end());
  names.insert(names.end(), kAutoencoderNames.begin(), kAutoencoderNames.end());
  const auto choose = [&flags, names](const std::string& word) {
    const std::size_t index = std::ranges::find(names, word) - names.begin();
    if (index < kMethodNames.size()) {
      flags.options.model = static_cast<Method>(index);
    } else {
      flags.autoencoder.model = static_cast<Autoencoder>(index - kMethodNames.size());
    }
  };
  command.add_option_function<std::string>("--model", choose, "--p or --q implies node2vec")
      ->check(CLI::IsMember(names))
      ->default_str(names[0]);
}

void add_skip_gram_flags(CLI::App& command, SkipGramOptions& options) {
  add_choice<Adversary>(command, "--adversary", options.adversary, kAdversaryNames,
                        "What perturbs the rows");
  add_choice<Preset>(command, "--preset", options.preset, kPresetNames,
                     "Defaults from the graph, or the paper's");
  add_choice<Weights>(command, "--weights", options.weights, kWeightsNames,
                      "Balanced weights keep a heavy edge or hub from taking over");
  command.get_option("--weights")->default_str("balanced; as-given in the paper preset");
  command.add_option("--dim", options.dim,
                     "From 1 to 1024 (default: 128; autoencoders 64, or the paper's 16)");
  command.add_flag("--raw", options.raw,
                   "Write the vectors as trained: not smoothed, nor of length 1");
  const auto tune = [&](const char* flag, auto& value, const char* help) {
    command.add_option(flag, value, help)
        ->group("Chosen from the preset and the graph, unless given");
  };
  tune("--epochs", options.epochs,
       "In all; each is one walk from each node, or one autoencoder step");
  tune("--clean-epochs", options.clean_epochs, "The first ones, which have no adversary");
  tune("--window", options.window, "How far apart in a walk a pair may be");
  tune("--length", options.length, "Of a walk, in nodes");
  tune("--negatives", options.negatives, "For each positive pair");
  tune("--batch", options.batch, "Tiles, or pairs, in a step");
  tune("--rate", options.rate, "The learning rate");
  tune("--lambda", options.lambda,
       "The adversarial loss's weight, or that of an autoencoder's walks");
  tune("--radius", options.radius, "On tiles: the perturbation's norm, relative to its row's");
  tune("--epsilon", options.epsilon, "On pairs: the perturbation's norm");
  tune("--smoothing", options.smoothing, "The share of a vector that is its neighbours' mean");
  add_walk_law_flags(command, options);
  add_seed_flag(command, options.seed);
}

}  // namespace

void add_train_command(CLI::App& app) {
  const auto flags = std::make_shared<TrainFlags>();
  CLI::App& command = *app.add_subcommand("train", "Embed a graph's nodes");
  add_graph_flags(command, flags->graph);
  command
      .add_option("-o,--output", flags->output,
                  "The vectors: .txt, .emb, .bin, .tsv, .csv, .npy or .npz")
      ->required();
  command.add_option("--context-out", flags->context_output, "Write the context table too");
  add_model_flag(command, *flags);
  add_skip_gram_flags(command, flags->options);
  add_autoencoder_flags(command, flags->autoencoder);
  CLI::Option* checkpoint =
      command.add_option("--checkpoint", flags->checkpoint,
                         "Write the model file, for score, explain, embed and --resume");
  command
      .add_option("--checkpoint-every", flags->control.checkpoint_every,
                  "Epochs between saves (default: about a minute's)")
      ->needs(checkpoint);
  command.add_flag("--resume", flags->control.resume, "Go on from the checkpoint, if it exists")
      ->needs(checkpoint);
  CLI::Option* init = command.add_option(
      "--init", flags->init, "Start from earlier vectors or a checkpoint, matched by name");
  command.add_flag("--freeze", flags->control.freeze, "Keep those nodes' vectors as they are")
      ->needs(init);
  add_device_flags(command, flags->context);
  add_json_flag(command, flags->json);
  command.callback([flags, &command] {
    refuse_flags_of_other_models(command, flags->autoencoder.model.has_value());
    flags->autoencoder.model ? run_train_autoencoder(command, *flags)
                             : run_train(*flags, command.count("--dim") > 0);
  });
}

}  // namespace advgpu::cli
