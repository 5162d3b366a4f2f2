#include <array>

#include "advgpu/autoencoder.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/vector_files.hpp"
#include "device_flags.hpp"
#include "formula_note.hpp"
#include "train_flags.hpp"
#include "train_progress.hpp"

namespace advgpu::cli {
namespace {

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
      announce(context, graph, as_flags(resolved), fraction);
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
  const bool validates = !flags.validation.empty();
  const AutoencoderEpoch& kept = model.history[model.epoch - 1];
  if (!model.feature_summary.empty()) fmt::print(stderr, "{}\n", model.feature_summary);
  note_left_out(model.ignored_columns, model.encoder.scaling
                                           ? "words that seldom repeat"
                                           : "words, which need --scale-features");
  fmt::print(stderr, "Trained in {:.2f} s, to a loss of {:.3f}{}\n", seconds, kept.loss(),
             validates ? fmt::format(" and a validation AUC of {:.2f} at epoch {}",
                                     model.validation_auc, model.epoch)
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
  if (validates) result["validation_auc"] = model.validation_auc;
  if (!model.feature_summary.empty()) result["feature_summary"] = model.feature_summary;
  print_json(result);
}

}  // namespace

void run_train_autoencoder(const TrainFlags& flags, bool featured) {
  const auto options = flags.model.options<AutoencoderOptions>();
  Context context(flags.context);
  const FeaturedGraph input = featured ? flags.features.read(flags.graph, context.threads())
                                       : FeaturedGraph{flags.graph.read(context.threads())};
  const Graph& graph = input.graph;
  std::array<std::vector<Edge>, 2> held_out;
  for (std::size_t i = 0; i < flags.validation.size(); ++i) {
    held_out.at(i) = read_pairs(flags.validation[i], graph.names(), flags.graph.options.table);
    if (held_out.at(i).empty()) throw InputError(flags.validation[i] + " has no pairs");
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
  const AutoencoderModel model = train_and_write(
      [&] { return fit_with_progress(context, graph, options, data, flags); }, write);
  print_autoencoder(flags, context, graph, model, seconds);
}

}  // namespace advgpu::cli
