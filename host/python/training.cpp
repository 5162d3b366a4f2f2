// Training both families of models.
#include "advgpu/autoencoder.hpp"
#include "advgpu/memory.hpp"
#include "context_lease.hpp"
#include "device_graph.hpp"
#include "encoder.hpp"
#include "keywords.hpp"
#include "monitor.hpp"
#include "output.hpp"

namespace advgpu::python {
namespace {

nb::list list_losses(const std::vector<AutoencoderEpoch>& history) {
  nb::list epochs;
  for (const AutoencoderEpoch& report : history) {
    nb::dict epoch;
    epoch["loss"] = report.loss();
    epoch["reconstruction"] = report.reconstruction;
    epoch["walks"] = report.walks;
    epoch["divergence"] = report.divergence;
    epoch["validation_auc"] = report.validation_auc;
    epochs.append(epoch);
  }
  return epochs;
}

/// `init` is a path, or a tuple of names and vectors.
WarmStart warm_start(const nb::object& init) {
  if (!nb::isinstance<nb::tuple>(init)) return read_warm_start(nb::cast<Path>(init));
  return {to_names(nb::cast<nb::list>(init[0])), copy_rows(init[1])};
}

void warn_of_failed_save(const OutputError& error) {
  warn("a checkpoint was not written, and training goes on: " + error.message(as_argument));
}

/// Returns the model even if its last checkpoint failed, which `result` then tells the package.
template <typename Train>
auto run_training(Monitor& monitor, nb::dict& result, Train train) {
  decltype(train()) model;
  try {
    monitor.run([&] { model = train(); });
  } catch (const CheckpointError<decltype(model)>& error) {
    model = std::move(error.model());
    result["checkpoint_fault"] = to_text(error.message(as_argument), "backslashreplace");
  }
  return model;
}

nb::dict train_skip_gram(nb::handle source, const nb::dict& given, nb::object progress,
                         const nb::object& init) {
  Keywords keywords(given);
  SkipGramOptions options;
  ContextOptions place;
  TrainControl control;
  std::optional<WarmStart> start;
  if (!init.is_none()) {
    control.init = &start.emplace(warm_start(init));
    options.dim = static_cast<std::uint32_t>(start->vectors.columns());
  }
  bool keep_on_device = false;
  bool with_contexts = false;
  keywords.model(options)
      .device(place)
      .take("keep_on_device", keep_on_device)
      .take("context_vectors", with_contexts)
      .take("checkpoint", control.checkpoint)
      .take("checkpoint_every", control.checkpoint_every)
      .take("resume", control.resume)
      .take("freeze", control.freeze)
      .finish("deepwalk, node2vec or LINE");
  validate(options);

  const GraphArgument graph(source, place);
  const ContextLease context(place);
  const std::optional<int> gpu = result_gpu(*context, place, keep_on_device);
  std::optional<Output<float>> on_gpu;
  if (gpu) control.vectors = on_gpu.emplace(graph.node_count(), options.dim, gpu).view();
  std::optional<Output<float>> contexts;
  control.return_contexts = with_contexts && !gpu;
  if (with_contexts && gpu) {
    control.context_vectors = contexts.emplace(graph.node_count(), options.dim, gpu).view();
  }
  Monitor monitor(std::move(progress));
  control.progress = [&](const Progress& now) {
    return now.history.empty() ? monitor.report(now.fraction)
                               : monitor.report(now.fraction, now.history.back().loss);
  };
  control.save_failed = warn_of_failed_save;
  nb::dict result;
  Model model = run_training(monitor, result, [&] {
    return graph.visit([&](const auto& own) { return train(*context, own, options, control); });
  });

  result["vectors"] = on_gpu ? on_gpu->to_python() : to_numpy(std::move(model.vectors));
  result["options"] = to_json(model.options);
  result["history"] = list_epochs(model.history);
  result["epoch"] = model.history.size();
  result["warm_nodes"] = model.warm_nodes;
  result["dropped_nodes"] = model.dropped_nodes;
  result["device"] = context->name();
  if (contexts) result["context_vectors"] = contexts->to_python();
  if (control.return_contexts)
    result["context_vectors"] = to_numpy(std::move(model.context_vectors));
  return result;
}

nb::dict fit_autoencoder(nb::handle source, const nb::dict& given, nb::object progress,
                         const nb::object& features, const Pairs& edges, const Pairs& non_edges) {
  Keywords keywords(given);
  AutoencoderOptions options;
  ContextOptions place;
  AutoencoderControl control;
  bool keep_on_device = false;
  keywords.model(options)
      .device(place)
      .take("checkpoint", control.checkpoint)
      .take("checkpoint_every", control.checkpoint_every)
      .take("resume", control.resume)
      .take("keep_on_device", keep_on_device)
      .finish("an autoencoder");
  const NamedFeatures held(features);
  const AutoencoderData data{held.view(), {edges_of(edges), edges_of(non_edges)}};

  const GraphArgument graph(source, place);
  const ContextLease context(place);
  std::optional<Output<float>> on_gpu;
  if (const std::optional<int> gpu = result_gpu(*context, place, keep_on_device)) {
    if (!options.dim) throw OptionError("keep_on_device needs dim, for an autoencoder");
    control.vectors = on_gpu.emplace(graph.node_count(), *options.dim, gpu).view();
  }
  Monitor monitor(std::move(progress));
  control.progress = [&](const AutoencoderOptions& resolved,
                         const std::vector<AutoencoderEpoch>& history) {
    if (history.empty()) return monitor.report(0);
    return monitor.report(static_cast<double>(history.size()) / resolved.epochs.value_or(1),
                          history.back().loss());
  };
  control.save_failed = warn_of_failed_save;
  nb::dict result;
  AutoencoderModel model = run_training(monitor, result, [&] {
    return train_autoencoder(*context, graph.prepare(*context), options, data, control);
  });

  result["vectors"] = on_gpu ? on_gpu->to_python() : to_numpy(std::move(model.vectors));
  result["options"] = autoencoder_json(model.options);
  result["history"] = list_losses(model.history);
  result["epoch"] = model.epoch;
  if (!data.validation.edges.empty()) result["validation_auc"] = model.validation_auc;
  result["feature_summary"] = to_text(model.feature_summary, "backslashreplace");
  if (!model.ignored_columns.empty()) {
    std::string names;
    for (const std::string& name : model.ignored_columns)
      names += (names.empty() ? "'" : ", '") + name + "'";
    warn((model.encoder.scaling
              ? "left out of the features, as words that seldom repeat: "
              : "left out of the features, as words, which need scale_features: ") +
         names);
  }
  result["device"] = context->name();
  if (!model.encoder.weights.empty()) result["encoder"] = nb::cast(std::move(model.encoder));
  return result;
}

nb::tuple ask_memory(const nb::dict& given, bool autoencoder) {
  Keywords keywords(given);
  GraphSize size;
  FeatureSize features;
  ContextOptions place;
  SkipGramOptions skip_gram;
  AutoencoderOptions options;
  bool with_contexts = false;
  keywords.take("num_nodes", size.nodes)
      .take("num_edges", size.edges)
      .take("directed", size.directed)
      .take("weighted", size.weighted)
      .device(place);
  if (autoencoder) {
    keywords.model(options)
        .take("feature_columns", features.columns)
        .take("feature_entries", features.entries);
  } else {
    keywords.model(skip_gram).take("context_vectors", with_contexts);
  }
  keywords.finish("memory_needed, for this model");
  const ContextLease context(place);
  const MemoryNeed need = autoencoder ? memory_needed(*context, size, options, features)
                                      : memory_needed(*context, size, skip_gram);
  const std::uint64_t contexts = with_contexts ? size.nodes * skip_gram.dim * sizeof(float) : 0;
  return nb::make_tuple(need.working, need.host + contexts);
}

/// Returns (keyword, a value of its type, its words) for each option, to test the type hints with.
template <typename Options>
nb::list describe_options() {
  nb::list rows;
  for (const OptionInfo& option : option_table(Options{})) {
    const auto example = std::visit([](auto value) { return nb::cast(value); }, option.lowest);
    const std::vector<std::string> words(option.words.begin(), option.words.end());
    rows.append(nb::make_tuple(python_keyword(option.name), example, words));
  }
  return rows;
}

}  // namespace

void bind_training(nb::module_& module) {
  module.attr("autoencoders") =
      std::vector<std::string>(kAutoencoderNames.begin(), kAutoencoderNames.end());
  module.attr("skip_grams") = std::vector<std::string>(kMethodNames.begin(), kMethodNames.end());
  module.attr("weights_names") =
      std::vector<std::string>(kWeightsNames.begin(), kWeightsNames.end());
  module.def("train", &train_skip_gram, nb::arg("graph"), nb::arg("options"),
             nb::arg("progress").none(), nb::arg("init").none());
  module.def("skip_gram_options", &describe_options<SkipGramOptions>);
  module.def("autoencoder_options", &describe_options<AutoencoderOptions>);
  module.def("memory_needed", &ask_memory);
  module.def("train_autoencoder", &fit_autoencoder, nb::arg("graph"), nb::arg("options"),
             nb::arg("progress").none(), nb::arg("features"), nb::arg("edges"),
             nb::arg("non_edges"));
}

}  // namespace advgpu::python
