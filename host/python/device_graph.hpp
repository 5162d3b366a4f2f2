// A graph that was built on a GPU, and the argument of a call that takes either kind of graph.
#pragma once

#include "advgpu/device_graph.hpp"
#include "advgpu/prepared_graph.hpp"
#include "context_lease.hpp"

namespace advgpu::python {

/// It keeps the context whose memory the graph lies in, and no other call uses that meanwhile.
struct GpuGraph {
  GpuGraph(const ContextOptions& place, std::size_t nodes, const EdgeListView& edges, bool directed)
      : gpu(place.device_index), context(place), graph(*context, nodes, edges, {directed}) {}

  int gpu;
  ContextLease context;
  DeviceGraph graph;
};

/// Borrows a Graph or a GpuGraph.
class GraphArgument {
 public:
  /// A graph on a GPU makes that GPU the call's `place`.
  GraphArgument(nb::handle graph, ContextOptions& place) {
    if (!nb::isinstance<GpuGraph>(graph)) {
      on_host_ = &nb::cast<const Graph&>(graph);
      view_ = on_host_->view();
      return;
    }
    const auto& held = nb::cast<const GpuGraph&>(graph);
    place.device_index = held.gpu;
    view_ = held.graph.view();
  }

  std::size_t node_count() const { return view_.nodes; }

  /// Calls `use` with a Graph or a CsrView.
  template <typename Use>
  auto visit(Use use) const {
    return on_host_ != nullptr ? use(*on_host_) : use(view_);
  }

  PreparedGraph prepare(Context& context) const {
    return visit([&](const auto& graph) { return PreparedGraph(context, graph); });
  }

 private:
  const Graph* on_host_ = nullptr;
  CsrView view_;
};

}  // namespace advgpu::python
