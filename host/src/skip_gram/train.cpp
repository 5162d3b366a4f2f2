// A skip-gram run, from the caller's graph to the vectors.
#include "host/src/skip_gram/train.hpp"

#include "host/src/plans/memory_count.hpp"
#include "host/src/skip_gram/model.hpp"

namespace advgpu {
namespace {

/// The graph as training needs it, and the options with their defaults decided.
struct PreparedTraining {
  ResidentGraph& graph;
  Settings settings;
};

/// A graph that others share stays as it is. Any other is changed in place, which saves memory.
PreparedTraining prepare_training(ResidentGraph& given, bool shared, SkipGramOptions options,
                                  const WarmRows& warm_rows) {
  if (warm_rows.known() != 0) {
    if (options.start == Start::spectral)
      throw OptionError(fmt::format("{} has no effect with {}", mention("start", "Start::spectral"),
                                    mention("init")));
    options.start = Start::random;
  }
  if (!shared && weights_of(options) == Weights::balanced) given.balance_weights();
  ResidentGraph& graph = shared ? given.with_weights(weights_of(options)) : given;
  Settings settings =
      resolve(options, graph, 1 - static_cast<double>(warm_rows.known()) / graph.nodes());
  // Smoothing would take the result out of the space of vectors that were never smoothed.
  if (warm_rows.starts_from_raw_vectors() && !settings.resolved.raw) {
    settings.resolved.smoothing = options.smoothing.value_or(0);
  }
  if (!shared && !settings.reads_weights()) graph.drop_weights();
  return {graph, settings};
}

/// `results` is the number of tables that come back in host memory of their own.
MemoryNeed count_training(kernels::Backend& backend, const GraphSize& size, Memory memory,
                          const SkipGramOptions& options, int results) {
  MemoryNeed need = count_memory(backend, [&](kernels::Arena arena) {
    const TrainControl control;
    const WarmRows cold(backend, control, {}, options.dim);
    ResidentGraph graph(arena, size, memory);
    const Settings settings = prepare_training(graph, false, options, cold).settings;
    const SkipGramModel model(graph, settings, control, cold);
  });
  need.host += results * size.nodes * options.dim * sizeof(float);
  return need;
}

}  // namespace

MemoryNeed skip_gram_memory(kernels::Backend& backend, const GraphSize& graph,
                            const SkipGramOptions& options) {
  return count_training(backend, graph, Memory::host, options, 1);
}

Model train_skip_gram(kernels::Backend& backend, const TrainingGraph& input, const Names& names,
                      const SkipGramOptions& asked, const TrainControl& control) {
  const CsrView& view = input.view;
  for (const MatrixView<float>& output : {control.vectors, control.context_vectors}) {
    if (output.data == nullptr) continue;
    require_shape("the output", output, view.nodes, asked.dim);
    require_reachable(backend, output.memory);
  }
  Run run(backend, control, kSkipGramKind);
  const WarmRows warm_rows(backend, control, names, asked.dim);
  const SkipGramOptions options = run.inherit(asked, {"raw", "smoothing"});
  // On the CPU the vectors take the context table's place, unless a checkpoint needs both.
  const bool needs_room =
      control.vectors.data == nullptr && (backend.is_device() || run.is_saved());
  require_training_memory(backend,
                          count_training(backend, size_of(backend, view), view.memory, options,
                                         int{needs_room} + int{control.return_contexts}));

  std::optional<ResidentGraph> own;
  ResidentGraph& given =
      input.prepared != nullptr ? *input.prepared : own.emplace(backend, view, input.trust);
  if (run.is_saved()) {
    run.add_input("graph", given.fingerprint(), "graph");
    run.add_names(names, "graph");
    run.add_input("init", warm_rows.fingerprint(),
                  fmt::format("choice of {} and {}", mention("init"), mention("freeze")));
  }
  const PreparedTraining prepared = prepare_training(given, !own, options, warm_rows);
  ResidentGraph& graph = prepared.graph;
  const Settings& settings = prepared.settings;
  run.set_options(values_of(settings.resolved));
  SkipGramModel training(graph, settings, control, warm_rows);
  run.train(training);

  SkipGramTables& tables = training.tables();
  const std::size_t stride = tables.shape().stride();
  Model model{.options = settings.resolved,
              .history = training.history(),
              .warm_nodes = warm_rows.known(),
              .dropped_nodes = warm_rows.dropped()};
  if (control.return_contexts) model.context_vectors = {view.nodes, options.dim};
  for (const MatrixView<float>& out : {control.context_vectors, model.context_vectors.view()}) {
    if (out.data != nullptr) copy_out(backend, tables.rows().context, stride, out);
  }
  if (!run.is_saved()) training.keep_only_targets();

  if (control.vectors.data == nullptr) model.vectors = {view.nodes, options.dim};
  const MatrixView<float> vectors =
      control.vectors.data != nullptr ? control.vectors : model.vectors.view();
  StateList degrees(backend);
  degrees.add("degrees", graph.degrees().relative, 1);
  std::vector<StateList::Array> outputs = degrees.arrays();
  if (const std::optional<float> smoothing = model.options.smoothing) {
    tables.write_vectors(graph, *smoothing, vectors);
    if (training.is_aligned()) warm_rows.align(vectors, settings);
    warm_rows.restore_frozen(vectors);
    outputs.push_back({"vectors", vectors});
  } else {
    copy_out(backend, tables.rows().target, stride, vectors);
  }
  run.finish(training, outputs, model);
  return model;
}

}  // namespace advgpu
