#include "advgpu/prepared_graph.hpp"

#include <list>

#include "host/src/plans/resident_graph.hpp"

namespace advgpu {

/// The graph is prepared again for the CPU, if that takes a family of kernels over from the GPU.
struct PreparedGraph::Copies {
  CsrView view;
  ResidentGraph::Trust trust;
  const kernels::Backend* owner;
  Names names;
  std::list<ResidentGraph> graphs;
};

PreparedGraph::PreparedGraph(Context& context, const CsrView& graph)
    : copies_(new Copies{graph, ResidentGraph::Trust::check, &context.own_backend()}) {
  context.backend_for(KernelFamily::samples);
  resident(context);
}

PreparedGraph::PreparedGraph(Context& context, const Graph& graph)
    : copies_(new Copies{graph.view(), ResidentGraph::Trust::already_checked,
                         &context.own_backend(), graph.names()}) {
  context.backend_for(KernelFamily::samples);
  resident(context);
}

PreparedGraph::PreparedGraph(PreparedGraph&&) noexcept = default;
PreparedGraph& PreparedGraph::operator=(PreparedGraph&&) noexcept = default;
PreparedGraph::~PreparedGraph() = default;

std::size_t PreparedGraph::node_count() const { return copies_->view.nodes; }
const Names& PreparedGraph::names() const { return copies_->names; }

ResidentGraph& PreparedGraph::resident(const Context& context) const {
  if (copies_->owner != &context.own_backend()) {
    throw InputError("the graph was prepared with another context");
  }
  for (ResidentGraph& graph : copies_->graphs) {
    if (&graph.backend() == &context.backend()) return graph;
  }
  return copies_->graphs.emplace_back(context.backend(), copies_->view, copies_->trust);
}

}  // namespace advgpu
