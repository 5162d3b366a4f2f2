// Training both families of models.
#include "advgpu/autoencoder.hpp"
#include "advgpu/memory.hpp"
#include "context_lease.hpp"
#include "keywords.hpp"
#include "monitor.hpp"
#include "output.hpp"

// std::vector claims to be copyable even where its elements are not.
template <>
struct nanobind::detail::is_copy_constructible<advgpu::Encoder> : std::false_type {};

namespace advgpu::python {
namespace {

/// The options that both families have, under the same names.
template <typename Options>
Keywords& take_shared(Keywords& keywords, Options& options) {
  return keywords.choose<Preset>("preset", options.preset, kPresetNames)
      .template choose<Weights>("weights", options.weights, kWeightsNames)
      .take("dim", options.dim)
      .take("epochs", options.epochs)
      .take("window", options.window)
      .take("length", options.length)
      .take("rate", options.rate)
      .take("lambda_", options.lambda)
      .take("restart", options.restart)
      .take("seed", options.seed);
}

Keywords& take_skip_gram(Keywords& keywords, SkipGramOptions& options) {
  return take_shared(keywords, options)
      .choose<Method>("model", options.model, kMethodNames)
      .choose<Adversary>("adversary", options.adversary, kAdversaryNames)
      .take("clean_epochs", options.clean_epochs)
      .take("negatives", options.negatives)
      .take("batch", options.batch)
      .take("radius", options.radius)
      .take("epsilon", options.epsilon)
      .take("p", options.p)
      .take("q", options.q)
      .take("plus", options.plus)
      .take("smoothing", options.smoothing)
      .take("raw", options.raw);
}

Keywords& take_autoencoder(Keywords& keywords, AutoencoderOptions& options) {
  return take_shared(keywords, options)
      .choose<Autoencoder>("model", options.model, kAutoencoderNames)
      .choose<Decoder>("decoder", options.decoder, kDecoderNames)
      .take("hidden", options.hidden)
      .take("final_rate", options.final_rate)
      .take("decay", options.decay)
      .take("unit_features", options.unit_features)
      .take("walks", options.walks)
      .take("context_table", options.context_table)
      .take("patience", options.patience);
}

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

Matrix<float> copy_rows(nb::handle array) {
  const auto rows = nb::cast<HostRows>(array, false);
  Matrix<float> copy(rows.shape(0), rows.shape(1));
  std::copy_n(rows.data(), rows.size(), copy.values().data());
  return copy;
}

/// From a path, or from (names, vectors).
WarmStart warm_start(const nb::object& init) {
  if (!nb::isinstance<nb::tuple>(init)) return read_warm_start(nb::cast<Path>(init));
  return {to_names(nb::cast<nb::list>(init[0])), copy_rows(init[1])};
}

void warn_of_failed_save(const OutputError& error) {
  warn(std::string("a checkpoint was not written, and training goes on: ") + error.what());
}

/// Returns the model even if its last checkpoint failed, which `result` then tells the package.
template <typename Train>
auto run_training(Monitor& monitor, nb::dict& result, Train train) {
  decltype(train()) model;
  try {
    monitor.run([&] { model = train(); });
  } catch (const CheckpointError<decltype(model)>& error) {
    model = std::move(error.model());
    result["checkpoint_fault"] = to_text(error.what(), "backslashreplace");
  }
  return model;
}

nb::dict train_skip_gram(const Graph& graph, const nb::dict& given, nb::object progress,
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
  take_skip_gram(keywords, options)
      .device(place)
      .take("keep_on_device", keep_on_device)
      .take("context_vectors", with_contexts)
      .take("checkpoint", control.checkpoint)
      .take("checkpoint_every", control.checkpoint_every)
      .take("resume", control.resume)
      .take("freeze", control.freeze)
      .finish("deepwalk, node2vec or LINE");
  validate(options);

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
  Model model =
      run_training(monitor, result, [&] { return train(*context, graph, options, control); });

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

/// Borrows from None, a file's features, a dense array, or (columns, offsets, indices, values).
FeatureView borrow_features(const nb::object& features) {
  if (features.is_none()) return {};
  if (nb::isinstance<FeaturedGraph>(features)) {
    return nb::cast<const FeaturedGraph&>(features).features();
  }
  if (!nb::isinstance<nb::tuple>(features)) return {view_of(nb::cast<HostRows>(features, false))};
  const auto offsets = nb::cast<List<std::uint64_t>>(features[1], false);
  return {SparseMatrixView{offsets.size() - 1, nb::cast<std::size_t>(features[0]), offsets.data(),
                           nb::cast<List<std::uint32_t>>(features[2], false).data(),
                           nb::cast<List<float>>(features[3], false).data()}};
}

/// From the package's Features: a matrix, and its columns' names if it has any.
class NamedFeatures {
 public:
  explicit NamedFeatures(const nb::object& features)
      : matrix_(borrow_features(features.attr("matrix"))),
        names_(to_names(nb::cast<nb::list>(features.attr("column_names")))) {}

  FeatureView view() const {
    return names_.size() == 0 ? matrix_ : FeatureView{matrix_.matrix, &names_};
  }

 private:
  FeatureView matrix_;
  Names names_;
};

nb::dict fit_autoencoder(const Graph& graph, const nb::dict& given, nb::object progress,
                         const nb::object& features, const Pairs& edges, const Pairs& non_edges) {
  Keywords keywords(given);
  AutoencoderOptions options;
  ContextOptions place;
  AutoencoderControl control;
  bool keep_on_device = false;
  take_autoencoder(keywords, options)
      .device(place)
      .take("checkpoint", control.checkpoint)
      .take("checkpoint_every", control.checkpoint_every)
      .take("resume", control.resume)
      .take("keep_on_device", keep_on_device)
      .finish("an autoencoder");
  const NamedFeatures held(features);
  const AutoencoderData data{held.view(), {edges_of(edges), edges_of(non_edges)}};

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
  AutoencoderModel model =
      run_training(monitor, result, [&] { return train(*context, graph, options, data, control); });

  result["vectors"] = on_gpu ? on_gpu->to_python() : to_numpy(std::move(model.vectors));
  result["options"] = autoencoder_json(model.options);
  result["history"] = list_losses(model.history);
  result["epoch"] = model.epoch;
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
    take_autoencoder(keywords, options)
        .take("feature_columns", features.columns)
        .take("feature_entries", features.entries);
  } else {
    take_skip_gram(keywords, skip_gram).take("context_vectors", with_contexts);
  }
  keywords.finish("memory_needed, for this model");
  const ContextLease context(place);
  const MemoryNeed need = autoencoder ? memory_needed(*context, size, options, features)
                                      : memory_needed(*context, size, skip_gram);
  const std::uint64_t contexts = with_contexts ? size.nodes * skip_gram.dim * sizeof(float) : 0;
  return nb::make_tuple(need.working, need.host + contexts);
}

nb::tuple encoder_state(const Encoder& encoder) {
  nb::list layers;
  for (const Matrix<float>& layer : encoder.weights) {
    layers.append(borrow(layer.view().data, {layer.rows(), layer.columns()}, nb::find(encoder)));
  }
  return nb::make_tuple(layers, encoder.unit_features, to_list(encoder.feature_names),
                        static_cast<int>(encoder.edge_weights));
}

void restore_encoder(Encoder& place, const nb::tuple& state) {
  Encoder encoder{.unit_features = nb::cast<bool>(state[1]),
                  .feature_names = to_names(nb::cast<nb::list>(state[2])),
                  .edge_weights = static_cast<Weights>(nb::cast<int>(state[3]))};
  for (const nb::handle layer : state[0]) encoder.weights.push_back(copy_rows(layer));
  new (&place) Encoder(std::move(encoder));
}

void bind_encoder(nb::module_& module) {
  nb::class_<Encoder>(module, "Encoder", "What turns features and edges into vectors.")
      .def("__getstate__", &encoder_state)
      .def("__setstate__", &restore_encoder)
      .def_prop_ro(
          "feature_names", [](const Encoder& encoder) { return to_list(encoder.feature_names); },
          "The columns that it was trained on. The list is empty if they had no names.")
      .def(
          "save",
          [](const Encoder& encoder, const Path& path) {
            nb::module_::import_("advgpu._inputs").attr("check_output")(path, "a model");
            write_encoder(path, encoder);
          },
          nb::arg("path"), "Writes a model file, which `read_encoder` and the command read.");
  module.def("read_encoder", &read_encoder);
  module.def("embed", [](const Encoder& encoder, const Graph& graph, const nb::object& features,
                         const nb::dict& given) {
    ContextOptions place;
    Keywords(given).device(place).finish("embed");
    const NamedFeatures held(features);
    return to_numpy(without_gil([&] {
      const ContextLease context(place);
      return embed(*context, encoder, {*context, graph}, held.view());
    }));
  });
}

}  // namespace

void bind_training(nb::module_& module) {
  bind_encoder(module);
  module.attr("autoencoders") =
      std::vector<std::string>(kAutoencoderNames.begin(), kAutoencoderNames.end());
  module.attr("skip_grams") = std::vector<std::string>(kMethodNames.begin(), kMethodNames.end());
  module.attr("weights_names") =
      std::vector<std::string>(kWeightsNames.begin(), kWeightsNames.end());
  module.def("train", &train_skip_gram, nb::arg("graph"), nb::arg("options"),
             nb::arg("progress").none(), nb::arg("init").none());
  module.def("memory_needed", &ask_memory);
  module.def("train_autoencoder", &fit_autoencoder, nb::arg("graph"), nb::arg("options"),
             nb::arg("progress").none(), nb::arg("features"), nb::arg("edges"),
             nb::arg("non_edges"));
}

}  // namespace advgpu::python
