// An autoencoder's kernels, for a caller's own loop.
#include "advgpu/layers.hpp"
#include "host/src/api/distinct_views.hpp"
#include "host/src/plans/decoder.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {

void propagate(Context& context, const PreparedGraph& graph, MatrixView<const float> rows,
               MatrixView<float> out) {
  kernels::Backend& backend = context.backend_for(KernelFamily::autoencoders, rows.columns);
  const Adjacency& adjacency = graph.resident(context).adjacency();
  const kernels::TableShape shape = table_shape("rows", rows);
  require_shape("rows", rows, adjacency.nodes(), shape.dim);
  require_shape("out", out, shape.nodes, shape.dim);
  DistinctViews().add("rows", rows).add("out", out);
  const Staged<const float> in = stage_table(backend, rows);
  const Staged<float> result = stage_table(backend, out, Contents::discard);
  kernels::ProductWorkspace workspace(backend);
  const kernels::Work multiply =
      adjacency.propagation(in.data(), result.data(), shape.dim, workspace);
  multiply();
  result.write_back();
}

double decoder_loss(Context& context, const DecoderOptions& options, const PreparedGraph& graph,
                    MatrixView<const float> vectors, MatrixView<float> gradient) {
  kernels::Backend& backend = context.backend_for(KernelFamily::autoencoders, vectors.columns);
  const Adjacency& adjacency = graph.resident(context).adjacency();
  const kernels::TableShape shape = table_shape("vectors", vectors);
  require_shape("vectors", vectors, adjacency.nodes(), shape.dim);
  require_shape("gradient", gradient, shape.nodes, shape.dim);
  DistinctViews().add("vectors", vectors).add("gradient", gradient);
  const Staged<const float> in = stage_table(backend, vectors);
  const Staged<float> out = stage_table(backend, gradient);
  const ResidentRoundState round_state(backend, kernels::RoundState{.epoch = options.epoch});
  const auto losses = kernels::Buffer<float>::filled(backend, shape.nodes);
  // A loss only reads a tensor's values.
  const ReconstructionLoss loss(adjacency, options.decoder, {options.seed, round_state.get()},
                                {shape, const_cast<float*>(in.data()), out.data()}, losses.data());
  loss.add();
  out.write_back();
  return sum_on_host(backend, losses.data(), losses.size());
}

}  // namespace advgpu
