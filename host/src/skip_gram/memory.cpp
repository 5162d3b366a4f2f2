// An upper bound on skip-gram's memory. A test holds it to what each back end really allocates.
#include "host/src/skip_gram/memory.hpp"

#include "host/src/plans/memory_check.hpp"
#include "host/src/skip_gram/trainer.hpp"

namespace advgpu {
namespace {

/// Degrees, the negatives' alias table, norms and Adagrad's sums.
constexpr std::uint64_t kWorkingNodeBytes = 32;
/// The same degrees and alias table, while the host builds them.
constexpr std::uint64_t kHostNodeBytes = 16;
/// The host's factors and mean weights, while it balances them.
constexpr std::uint64_t kBalancingNodeBytes = 48;

MemoryNeed skip_gram_need(const kernels::Backend& backend, const GraphSize& graph, bool copied,
                          const SkipGramOptions& options) {
  const Settings settings = resolve_by_size(options, graph);
  const GraphBytes graph_bytes = resident_graph_bytes(graph, copied, weights_of(options));
  const std::uint64_t training =
      (settings.reads_weights() ? graph_bytes.kept : graph_bytes.kept - graph_bytes.weights) +
      (settings.one_table() ? 1 : 2) * table_bytes(graph.nodes, options.dim) +
      table_bytes(SkipGramTables::output_block_rows(graph.nodes, options.dim), options.dim) +
      (settings.on_tiles() ? tile_trainer_bytes : pair_trainer_bytes)(backend, settings, graph);
  const bool balances = graph.weighted && weights_of(options) == Weights::balanced;
  return {std::max(graph_bytes.peak, training) + kWorkingNodeBytes * graph.nodes + kSmallArrayBytes,
          (balances ? kBalancingNodeBytes : kHostNodeBytes) * graph.nodes};
}

/// On the CPU the vectors take the context table's place, unless a checkpoint needs both.
std::uint64_t vector_bytes(const kernels::Backend& backend, std::size_t nodes,
                           const SkipGramOptions& options, bool checkpointed) {
  return backend.is_device() || checkpointed ? nodes * options.dim * sizeof(float) : 0;
}

}  // namespace

MemoryNeed memory_needed(const Context& context, const GraphSize& graph,
                         const SkipGramOptions& options) {
  validate(options);
  require_valid(graph);
  const kernels::Backend& backend = context.own_backend();
  MemoryNeed need = skip_gram_need(backend, graph, backend.is_device(), options);
  need.host += vector_bytes(backend, graph.nodes, options, true);
  return need;
}

void require_skip_gram_memory(kernels::Backend& backend, const CsrView& graph,
                              const SkipGramOptions& options, const TrainControl& control) {
  const bool copied = backend.is_device() && graph.memory == Memory::host;
  MemoryNeed need = skip_gram_need(backend, size_of(backend, graph), copied, options);
  if (control.vectors.data == nullptr) {
    need.host += vector_bytes(backend, graph.nodes, options, !control.checkpoint.empty());
  }
  if (control.return_contexts) need.host += vector_bytes(backend, graph.nodes, options, true);
  require_training_memory(backend, need);
}

}  // namespace advgpu
