#include <array>
#include <set>

#include "advgpu/labels.hpp"
#include "advgpu/vector_files.hpp"
#include "device_flags.hpp"
#include "formula_note.hpp"
#include "train_flags.hpp"
#include "train_progress.hpp"

namespace advgpu::cli {
namespace {

constexpr const char* kAutoencoderGroup = "For gae, vgae, rwr-gae and rwr-vgae";

AutoencoderOptions autoencoder_options(const CLI::App& command, const TrainFlags& flags) {
  const SkipGramOptions& shared = flags.options;
  AutoencoderOptions options = flags.autoencoder.options;
  options.model = flags.autoencoder.model.value_or(options.model);
  options.preset = shared.preset;
  if (command.count("--dim") > 0) options.dim = shared.dim;
  options.epochs = shared.epochs;
  options.rate = shared.rate;
  options.length = shared.length;
  options.window = shared.window;
  options.restart = shared.restart;
  options.lambda = shared.lambda;
  options.seed = shared.seed;
  options.weights = shared.weights;
  return options;
}

AutoencoderModel fit_with_progress(Context& context, const Graph& graph,
                                   const AutoencoderOptions& options, const AutoencoderData& data,
                                   const TrainFlags& flags) {
  ProgressBar bar;
  const InterruptGuard interrupt(!flags.checkpoint.empty());
  bool announced = false;
  const auto show = [&](const AutoencoderOptions& resolved,
                        const std::vector<AutoencoderEpoch>& history) {
    const double fraction = static_cast<double>(history.size()) / resolved.epochs.value_or(1);
    if (!std::exchange(announced, true)) {
      announce(context, graph, as_flags(autoencoder_json(resolved), true), fraction);
    } else {
      bar.show(fraction, fmt::format("reconstruction {:.3f}", history.back().reconstruction));
    }
    return !interrupt.requested();
  };
  try {
    return train(
        context, graph, options, data,
        {.progress = show,
         .checkpoint = flags.checkpoint,
         .checkpoint_every = flags.control.checkpoint_every,
         .resume = flags.control.resume,
         .save_failed = [&](const OutputError& error) { warn_of_failed_save(bar, error); }});
  } catch (const Cancelled&) {
    end_stopped(bar, interrupt, flags.checkpoint);
  }
}

void print_autoencoder(const TrainFlags& flags, const Context& context, const Graph& graph,
                       const AutoencoderModel& model, double seconds) {
  const bool validates = !flags.autoencoder.validation.empty();
  const AutoencoderEpoch& kept = model.history[model.epoch - 1];
  fmt::print(stderr, "Trained in {:.2f} s, to a loss of {:.3f}{}\n", seconds, kept.loss(),
             validates ? fmt::format(" and a validation AUC of {:.2f} at epoch {}",
                                     kept.validation_auc, model.epoch)
                       : "");
  if (!flags.json) return;
  Json epochs = Json::array();
  for (const AutoencoderEpoch& epoch : model.history) {
    epochs.push_back({{"loss", epoch.loss()},
                      {"reconstruction", epoch.reconstruction},
                      {"walks", epoch.walks},
                      {"divergence", epoch.divergence}});
    if (validates) epochs.back()["validation_auc"] = epoch.validation_auc;
  }
  Json result{{"output", flags.output},
              {"nodes", graph.node_count()},
              {"edges", graph.edge_count()},
              {"device", context.name()},
              {"options", Json::parse(autoencoder_json(model.options))},
              {"seconds", seconds},
              {"epoch", model.epoch},
              {"history", epochs}};
  if (validates) result["validation_auc"] = kept.validation_auc;
  print_json(result);
}

}  // namespace

void add_autoencoder_flags(CLI::App& command, AutoencoderFlags& flags) {
  AutoencoderOptions& options = flags.options;
  const std::string usual_group = command.option_defaults()->get_group();
  command.option_defaults()->group(kAutoencoderGroup);
  add_feature_flags(command, flags.features);
  command
      .add_option("--valid", flags.validation,
                  "Held-out edges and non-edges, for an AUC each epoch")
      ->expected(2)
      ->allow_extra_args(false)
      ->option_text("POS NEG");
  command.add_option("--patience", options.patience,
                     "Keep the best epoch, and stop after so many with no better AUC");
  add_choice<Decoder>(command, "--decoder", options.decoder, kDecoderNames,
                      "All pairs, or a sample of them");
  command.get_option("--decoder")
      ->default_str(fmt::format("exact up to {} nodes", kExactDecoderNodes));
  command.add_option("--final-rate", options.final_rate, "What the rate has fallen to at the end");
  command.add_option("--decay", options.decay, "Of the weights");
  command.add_option("--hidden", options.hidden, "The width of the paper preset's first layer");
  command.add_option("--walks", options.walks, "In an epoch of the paper preset");
  const auto add_switch = [&](const std::string& name, std::optional<bool>& value,
                              const char* help) {
    command.add_flag_function(
        fmt::format("--{0},!--no-{0}", name), [&value](std::int64_t count) { value = count > 0; },
        help);
  };
  add_switch("unit-features", options.unit_features, "Scale each node's features to length 1");
  add_switch("context-table", options.context_table, "Give the walks' contexts their own table");
  command.option_defaults()->group(usual_group);
}

// What autoencoders share is listed, so a flag that skip-gram gains later is refused, not ignored.
void refuse_flags_of_other_models(const CLI::App& command, bool autoencoder) {
  const std::set<std::string> shared{"--output",           "--model",  "--preset", "--dim",
                                     "--epochs",           "--rate",   "--length", "--window",
                                     "--restart",          "--lambda", "--seed",   "--checkpoint",
                                     "--checkpoint-every", "--resume", "--json",   "--weights"};
  CLI::App common;
  TrainFlags unused;
  add_graph_flags(common, unused.graph);
  add_device_flags(common, unused.context);
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (option->count() == 0 || shared.contains(name) ||
        common.get_option_no_throw(name) != nullptr)
      continue;
    if ((option->get_group() == kAutoencoderGroup || name == "--first-feature-node") == autoencoder)
      continue;
    throw OptionError(
        name + (autoencoder ? " has no effect on an autoencoder"
                            : " has no effect without --model gae, vgae, rwr-gae or rwr-vgae"));
  }
}

void run_train_autoencoder(const CLI::App& command, const TrainFlags& flags) {
  const AutoencoderFlags& own = flags.autoencoder;
  Context context(flags.context);
  const bool featured = command.count("--features") > 0;
  const FeaturedGraph input = featured ? own.features.read(flags.graph, context.threads())
                                       : FeaturedGraph{flags.graph.read(context.threads())};
  const Graph& graph = input.graph;
  std::array<std::vector<Edge>, 2> held_out;
  for (std::size_t i = 0; i < own.validation.size(); ++i) {
    held_out.at(i) = read_pairs(own.validation[i], graph.names(), flags.graph.options.table);
    if (held_out.at(i).empty()) throw InputError(own.validation[i] + " has no pairs");
  }
  VectorWriter writer(flags.output, graph.names());
  if (writer.is_table()) note_formula_names(graph.names());

  const AutoencoderData data{featured ? input.features() : FeatureView(),
                             {held_out[0], held_out[1]}};
  const Stopwatch watch;
  double seconds = 0;
  const auto write = [&](const AutoencoderModel& model) {
    seconds = watch.seconds();
    writer.write(model.vectors.view(), context.threads());
  };
  const AutoencoderOptions options = autoencoder_options(command, flags);
  const AutoencoderModel model = train_and_write(
      [&] { return fit_with_progress(context, graph, options, data, flags); }, write);
  print_autoencoder(flags, context, graph, model, seconds);
}

}  // namespace advgpu::cli
