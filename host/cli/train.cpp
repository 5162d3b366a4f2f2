#include "advgpu/train.hpp"

#include <memory>
#include <optional>

#include "advgpu/errors.hpp"
#include "advgpu/vector_files.hpp"
#include "commands.hpp"
#include "device_flags.hpp"
#include "formula_note.hpp"
#include "graph_flags.hpp"
#include "launch.hpp"
#include "train_flags.hpp"
#include "train_progress.hpp"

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
      announce(context, graph, as_flags(progress.options), progress.fraction);
      if (control.workers != nullptr) {
        fmt::print(stderr, "Sharded over {} worker{}\n", control.workers->count(),
                   control.workers->count() == 1 ? "" : "s");
      }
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
    end_stopped(bar, interrupt, control.checkpoint.string(), control.workers);
  }
}

void print_training(const TrainFlags& flags, const Context& context, const Graph& graph,
                    const Model& model, double seconds) {
  fmt::print(stderr, "Trained in {:.2f} s, to a loss of {:.3f}\n", seconds,
             model.history.back().loss);
  Workers* const workers = flags.control.workers;
  const std::uint64_t bytes_exchanged = workers != nullptr ? workers->bytes_exchanged() : 0;
  if (!flags.json || (workers != nullptr && workers->index() != 0)) return;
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
  if (workers != nullptr) {
    result["workers"] = workers->count();
    result["bytes_exchanged"] = bytes_exchanged;
  }
  print_json(result);
}

void run_train(const TrainFlags& flags) {
  auto options = flags.model.options<SkipGramOptions>();
  validate(options);
  Workers* const workers = flags.control.workers;
  Context context(workers != nullptr ? workers->share_machine(flags.context) : flags.context);
  const Graph graph = flags.graph.read(context.threads());
  VectorWriter writer(flags.output, graph.names(), workers);
  if (writer.is_table()) note_formula_names(graph.names());
  TrainControl control = flags.control;
  control.checkpoint = flags.checkpoint;
  WarmStart init;
  if (!flags.init.empty()) {
    init = read_warm_start(flags.init);
    if (!flags.model.has("dim")) options.dim = static_cast<std::uint32_t>(init.vectors.columns());
    control.init = &init;
  }
  std::optional<VectorWriter> context_writer;
  control.return_contexts = !flags.context_output.empty();
  if (control.return_contexts) {
    context_writer.emplace(flags.context_output, graph.names(), workers);
  } else if (workers != nullptr) {
    // Making a writer is a meeting. Workers that differ here must stay in step to be told so.
    workers->together([] {});
  }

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

void add_checkpoint_flags(CLI::App& command, TrainFlags& flags) {
  CLI::Option* checkpoint = command.add_option(
      "--checkpoint", flags.checkpoint,
      "Also write the model to this file, for --resume, score, explain and embed");
  command
      .add_option("--checkpoint-every", flags.control.checkpoint_every,
                  "The number of epochs between saves (default: save about once a minute)")
      ->needs(checkpoint);
  command.add_flag("--resume", flags.control.resume, "Continue from the checkpoint, if it exists")
      ->needs(checkpoint);
}

/// Adds the flags for the files that only one family of models reads or writes.
void add_family_file_flags(CLI::App& command, TrainFlags& flags) {
  command
      .add_option("--context-out", flags.context_output,
                  "Also write each node's second vector, which it has as a context, to this file")
      ->group(kSkipGramGroup);
  CLI::Option* init = command.add_option(
      "--init", flags.init,
      "Start from the vectors or the checkpoint in this file. Nodes are matched by name");
  init->group(kSkipGramGroup);
  command
      .add_flag("--freeze", flags.control.freeze,
                "Keep the vectors from --init, and train only the other nodes")
      ->needs(init)
      ->group(kSkipGramGroup);
  add_feature_flags(command, flags.features)->group(kAutoencoderGroup);
  command
      .add_option(
          "--valid", flags.validation,
          "Measure the AUC after each epoch, on these files of held-out edges and non-edges")
      ->expected(2)
      ->allow_extra_args(false)
      ->option_text("POS NEG")
      ->group(kAutoencoderGroup);
}

void add_launch_flags(CLI::App& command, TrainFlags& flags) {
  CLI::Option* sharded =
      command.add_flag(kShardedFlag)
          ->description("Under mpirun or srun, divide the tables among the processes");
  command
      .add_flag("--independent", flags.independent,
                "Under mpirun or srun, let each process train by itself, to an output of its own")
      ->excludes(sharded);
}

/// The library refuses the rest of what cannot be sharded.
void check_launch(const CLI::App& command, const TrainFlags& flags) {
  if (flags.control.workers == nullptr) {
    if (command.count(kShardedFlag) != 0) throw OptionError("--sharded takes no value");
    if (!flags.independent) refuse_unsharded_copies();
  } else if (flags.model.is_autoencoder()) {
    throw OptionError(fmt::format("a run with --model {} cannot be sharded",
                                  command["--model"]->as<std::string>()));
  } else if (flags.graph.path == "-" && flags.control.workers->count() > 1) {
    throw OptionError("every worker reads the graph, so it cannot come from standard input");
  }
}

}  // namespace

void add_train_command(CLI::App& app, Workers* workers) {
  const auto flags = std::make_shared<TrainFlags>();
  flags->control.workers = workers;
  CLI::App& command = *app.add_subcommand("train", "Learn a vector for each node of a graph");
  add_graph_flags(command, flags->graph);
  command
      .add_option("-o,--output", flags->output,
                  "The file for the vectors: .txt, .emb, .bin, .tsv, .csv, .npy or .npz")
      ->required();
  add_checkpoint_flags(command, *flags);
  add_device_flags(command, flags->context);
  add_launch_flags(command, *flags);
  add_json_flag(command, flags->json);
  flags->model.add_to(command);
  add_family_file_flags(command, *flags);
  command.callback([flags, &command] {
    flags->model.refuse_other_family(command);
    check_launch(command, *flags);
    flags->model.is_autoencoder() ? run_train_autoencoder(*flags, command.count("--features") > 0)
                                  : run_train(*flags);
  });
}

}  // namespace advgpu::cli
