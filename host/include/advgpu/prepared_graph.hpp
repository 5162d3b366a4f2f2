#pragma once

#include <memory>

#include "advgpu/context.hpp"
#include "advgpu/csr_view.hpp"
#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

class ResidentGraph;

/// A graph made ready for training and the public kernels: it is in a context's memory, with the
/// tables that sampling needs. The constructors wait.
///
/// It borrows the arrays that are already in the context's memory, so those must outlive it. It
/// copies the others. Under Device::automatic all the arrays must outlive it, because work that
/// falls back to the CPU may read them again.
///
///     const advgpu::PreparedGraph prepared(context, graph);
class ADVGPU_API PreparedGraph {
 public:
  /// Checks that the view follows CsrView's rules, and throws an InputError that names the first
  /// node that does not.
  PreparedGraph(Context& context, const CsrView& graph);
  PreparedGraph(Context& context, const Graph& graph);
  PreparedGraph(Context& context, Graph&& graph) = delete;
  PreparedGraph(PreparedGraph&&) noexcept;
  PreparedGraph& operator=(PreparedGraph&&) noexcept;
  ~PreparedGraph();

  std::size_t node_count() const;
  /// Returns the Graph's names. A CsrView has none.
  const Names& names() const;

  /// This is for the library's own use. Throws InputError unless `context` is the one that the
  /// graph was prepared with.
  ResidentGraph& resident(const Context& context) const;

 private:
  struct Copies;

  std::unique_ptr<Copies> copies_;
};

}  // namespace advgpu
