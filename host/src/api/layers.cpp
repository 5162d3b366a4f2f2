// The public kernels of an autoencoder.
#include "advgpu/layers.hpp"

#include "host/src/api/distinct_views.hpp"
#include "host/src/api/plan_state.hpp"
#include "host/src/plans/decoder.hpp"
#include "host/src/plans/round_state.hpp"
#include "host/src/plans/validate.hpp"

namespace advgpu {
namespace {

class PropagatingState : public Plan::State {
 public:
  PropagatingState(Context& context, const PreparedGraph& graph, kernels::TableShape shape)
      : State(context, KernelFamily::autoencoders, shape.dim, Reporting::none),
        adjacency_(graph.resident(context).adjacency()),
        dim_(shape.dim),
        in_(*this, "rows", shape),
        out_(*this, "out", shape),
        workspace_(backend()) {}

  /// A GPU tells how much workspace it needs only for tables that exist.
  void reserve_workspace() {
    if (!backend().is_device()) return;
    const std::size_t elements = kernels::TableShape{adjacency_.nodes(), dim_}.elements();
    const kernels::Buffer<float> tables(backend(), 2 * elements);
    adjacency_.propagation(tables.data(), tables.data() + elements, dim_, workspace_);
    backend().wait();
  }

  void run(MatrixView<const float> rows, MatrixView<float> out) {
    float* const result = out_.place(out);
    const float* const in = in_.read(rows);
    DistinctViews().add("rows", rows).add("out", out);
    backend().layers().multiply({adjacency_.normalized.ref(), in, result, dim_}, workspace_);
    out_.write_back(out);
  }

 private:
  const Adjacency& adjacency_;
  std::uint32_t dim_;
  PaddedTable in_;
  PaddedTable out_;
  kernels::ProductWorkspace workspace_;
};

class DecodingState : public Plan::State {
 public:
  DecodingState(Context& context, const DecoderOptions& options, const PreparedGraph& graph,
                kernels::TableShape shape)
      : State(context, KernelFamily::autoencoders, shape.dim, Reporting::none),
        shape_(shape),
        vectors_(*this, "vectors", shape),
        gradient_(*this, "gradient", shape),
        round_state_(backend(), {.epoch = options.epoch}),
        parts_(kernels::Buffer<float>::filled(backend(), shape.nodes)),
        reconstruction_(graph.resident(context).adjacency(), options.decoder,
                        {options.seed, round_state_.get()}, {shape}, parts_.data()),
        loss_(backend(), parts_.data(), parts_.size(), 1) {}

  void seek(std::uint32_t epoch) { round_state_.set({.epoch = epoch}); }
  const LossTotal& loss() const { return loss_; }

  void run(MatrixView<const float> vectors, MatrixView<float> gradient) const {
    const Tensor tensor{shape_, vectors_.read(vectors), gradient_.read(gradient)};
    DistinctViews().add("vectors", vectors).add("gradient", gradient);
    reconstruction_.add(tensor);
    gradient_.write_back(gradient);
    loss_.run();
    // An epoch has no walks, so this begins the next one.
    backend().samples().for_each(1, kernels::PassWalks{round_state_.get(), 0, 0});
  }

 private:
  kernels::TableShape shape_;
  PaddedTable vectors_;
  PaddedTable gradient_;
  ResidentRoundState round_state_;
  kernels::Buffer<float> parts_;
  ReconstructionLoss reconstruction_;
  LossTotal loss_;
};

}  // namespace

PropagatePlan::PropagatePlan(Context& context, const PreparedGraph& graph, std::size_t dim)
    : Plan(make_state<PropagatingState>(context, graph, checked_shape(graph.node_count(), dim))) {
  state<PropagatingState>().reserve_workspace();
}

void PropagatePlan::run(MatrixView<const float> rows, MatrixView<float> out) {
  state<PropagatingState>().run(rows, out);
}

void propagate(Context& context, const PreparedGraph& graph, MatrixView<const float> rows,
               MatrixView<float> out) {
  const kernels::TableShape shape = table_shape("rows", rows);
  PropagatingState plan(context, graph, checked_shape(graph.node_count(), shape.dim));
  require_shape("rows", rows, graph.node_count(), shape.dim);
  require_shape("out", out, shape.nodes, shape.dim);
  DistinctViews().add("rows", rows).add("out", out);
  const Staged<const float> in = stage_whole(plan.backend(), rows);
  const Staged<float> result = stage_whole(plan.backend(), out, Contents::discard);
  plan.run(in.view(), result.view());
  result.write_back();
}

DecoderLossPlan::DecoderLossPlan(Context& context, const DecoderOptions& options,
                                 const PreparedGraph& graph, std::size_t dim)
    : Plan(make_state<DecodingState>(context, options, graph,
                                     checked_shape(graph.node_count(), dim))) {}

void DecoderLossPlan::seek(std::uint32_t epoch) { state<DecodingState>().seek(epoch); }

void DecoderLossPlan::run(MatrixView<const float> vectors, MatrixView<float> gradient) {
  state<DecodingState>().run(vectors, gradient);
}

double DecoderLossPlan::loss() const { return state<DecodingState>().loss().totals().to_host()[0]; }

MatrixView<const double> DecoderLossPlan::loss_view() const {
  return {state<DecodingState>().loss().totals().data(), 1, 1, 1, memory()};
}

double decoder_loss(Context& context, const DecoderOptions& options, const PreparedGraph& graph,
                    MatrixView<const float> vectors, MatrixView<float> gradient) {
  const kernels::TableShape shape = table_shape("vectors", vectors);
  require_shape("vectors", vectors, graph.node_count(), shape.dim);
  require_shape("gradient", gradient, shape.nodes, shape.dim);
  DistinctViews().add("vectors", vectors).add("gradient", gradient);
  DecoderLossPlan plan(context, options, graph, shape.dim);
  const Staged<const float> in = stage_whole(context.backend(), vectors);
  const Staged<float> out = stage_whole(context.backend(), gradient);
  plan.run(in.view(), out.view());
  out.write_back();
  return plan.loss();
}

}  // namespace advgpu
