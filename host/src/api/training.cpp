// Each call chooses the processor that may run a model's kernels, and hands the work to the model.
#include "host/src/autoencoder/encoder.hpp"
#include "host/src/autoencoder/settings.hpp"
#include "host/src/autoencoder/train.hpp"
#include "host/src/skip_gram/train.hpp"

namespace advgpu {
namespace {

kernels::Backend& skip_gram_backend(Context& context, const SkipGramOptions& options) {
  validate(options);
  return context.backend_for(trains_on_tiles(options) ? KernelFamily::tiles : KernelFamily::pairs,
                             options.dim);
}

/// Calls train(back end, group). In a sharded run, a fault of one worker is thrown on all.
template <typename Train>
Model train_as_worker(Context& context, const SkipGramOptions& options, const TrainControl& control,
                      const Train& train) {
  Model model;
  as_worker(control.workers, [&](WorkerGroup& group) {
    group.set_threads(context.threads());
    model = train(skip_gram_backend(context, options), group);
  });
  return model;
}

/// A graph without names needs some only where a file or a warm start refers to its nodes.
Names numbers_as_names(std::size_t nodes, const TrainControl& control) {
  return Names::numbered(!control.checkpoint.empty() || control.init != nullptr ? nodes : 0);
}

}  // namespace

Model train(Context& context, const Graph& graph, const SkipGramOptions& options,
            const TrainControl& control) {
  return train_as_worker(
      context, options, control, [&](kernels::Backend& backend, WorkerGroup& group) {
        return train_skip_gram(backend, {graph.view(), ResidentGraph::Trust::already_checked},
                               graph.names(), options, control, group);
      });
}

Model train(Context& context, const CsrView& graph, const SkipGramOptions& options,
            const TrainControl& control) {
  return train_as_worker(
      context, options, control, [&](kernels::Backend& backend, WorkerGroup& group) {
        require_range("the number of nodes", graph.nodes, 1, kMaxNodes);
        return train_skip_gram(backend, {graph, ResidentGraph::Trust::check},
                               numbers_as_names(graph.nodes, control), options, control, group);
      });
}

Model train(Context& context, const PreparedGraph& graph, const SkipGramOptions& options,
            const TrainControl& control) {
  return train_as_worker(
      context, options, control, [&](kernels::Backend& backend, WorkerGroup& group) {
        ResidentGraph& resident = graph.resident(context);
        const bool named = graph.names().size() != 0;
        const Names numbers = numbers_as_names(named ? 0 : graph.node_count(), control);
        return train_skip_gram(backend,
                               {resident.view(), ResidentGraph::Trust::already_checked, &resident},
                               named ? graph.names() : numbers, options, control, group);
      });
}

SkipGramOptions start_tables(Context& context, const PreparedGraph& graph,
                             const SkipGramOptions& options, Tables<float> tables,
                             Tables<float> squares) {
  skip_gram_backend(context, options);
  return start_skip_gram(graph.resident(context), options, tables, squares);
}

AutoencoderModel train_autoencoder(Context& context, const PreparedGraph& graph,
                                   const AutoencoderOptions& options, const AutoencoderData& data,
                                   const AutoencoderControl& control) {
  context.backend_for(KernelFamily::samples);  // That is where the graph was prepared.
  const std::uint32_t dim = resolve(options, data, graph.resident(context)).dim.value_or(0);
  context.backend_for(KernelFamily::autoencoders, dim);
  return train_autoencoder(graph.resident(context), options, data, control);
}

Matrix<float> embed(Context& context, const Encoder& encoder, const PreparedGraph& graph,
                    const FeatureView& features) {
  require_valid(encoder);
  context.backend_for(KernelFamily::autoencoders, encoder.weights.back().columns());
  return embed(graph.resident(context), encoder, features);
}

MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                         const SkipGramOptions& options) {
  validate(options);
  return skip_gram_memory(context.own_backend(), graph, options);
}

MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                         const AutoencoderOptions& options, const FeatureSize& features) {
  return autoencoder_memory(context.own_backend(), graph, options, features);
}

}  // namespace advgpu
