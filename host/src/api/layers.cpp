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
        matrix_(graph.resident(context).adjacency().normalized.ref()),
        shape_(shape),
        workspace_(backend()) {}

  /// A GPU tells how much workspace it needs only for tables that exist, so these stand for all.
  void prepare(const float* in, float* out) {
    multiply_ = backend().layers().prepare_sparse(
        {matrix_, in, out, shape_.dim, {shape_.stride() - shape_.dim}}, workspace_);
  }

  void run(MatrixView<const float> rows, MatrixView<float> out) const {
    const float* const in = in_place("rows", rows, shape_.nodes, shape_.dim);
    float* const result = in_place("out", out, shape_.nodes, shape_.dim);
    DistinctViews().add("rows", rows).add("out", out);
    if (backend().is_device()) backend().fill(result, 0, out.rows * out.columns * sizeof(float));
    multiply_(in, result);
  }

 private:
  kernels::SparseRef matrix_;
  kernels::TableShape shape_;
  kernels::ProductWorkspace workspace_;
  kernels::SparseWork multiply_;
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
    backend().samples().for_each(1, kernels::PassEpoch{round_state_.get()});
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
  auto& own = state<PropagatingState>();
  const std::size_t elements = own.backend().is_device() ? graph.node_count() * dim : 0;
  const kernels::Buffer<float> in(own.backend(), elements);
  const kernels::Buffer<float> out(own.backend(), elements);
  own.prepare(in.data(), out.data());
  own.backend().wait();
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
  const Staged<const float> in(plan.backend(), rows);
  const Staged<float> result(plan.backend(), out, Contents::discard);
  plan.prepare(in.data(), result.data());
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
