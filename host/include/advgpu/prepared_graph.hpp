#pragma once

#include <memory>

#include "advgpu/context.hpp"
#include "advgpu/csr_view.hpp"
#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

class ResidentGraph;

/// A graph in a context's memory with the tables that sampling needs, for the public kernels.
/// It borrows arrays that already lie in that memory, and copies the others. Construction waits.
/// Under Device::automatic all the arrays must outlive it, since the CPU may take work over.
class ADVGPU_API PreparedGraph {
 public:
  /// Checks the view where it lies, and throws InputError naming the first node at fault.
  PreparedGraph(Context& context, const CsrView& graph);
  PreparedGraph(Context& context, const Graph& graph);
  PreparedGraph(Context& context, Graph&& graph) = delete;
  PreparedGraph(PreparedGraph&&) noexcept;
  PreparedGraph& operator=(PreparedGraph&&) noexcept;
  ~PreparedGraph();

  /// For the library's own use. Throws InputError for another context than it was made with.
  ResidentGraph& resident(const Context& context) const;

 private:
  struct Copies;

  std::unique_ptr<Copies> copies_;
};

}  // namespace advgpu
