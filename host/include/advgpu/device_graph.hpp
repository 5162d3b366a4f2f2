// Builds a graph from a list of edges that is already on the GPU, without a copy to the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>

#include "advgpu/context.hpp"
#include "advgpu/csr_view.hpp"
#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"

namespace advgpu {

/// A borrowed array with a value for each edge, of one of these types. Value i is data[i * stride].
template <typename... Types>
struct EdgeColumn {
  std::variant<const Types*...> data;
  std::ptrdiff_t stride = 1;  ///< It counts elements, and may be zero or negative.
  Memory memory = Memory::host;
};

using EdgeIds = EdgeColumn<std::int64_t, std::uint64_t, std::int32_t, std::uint32_t>;
using EdgeWeights = EdgeColumn<float, double>;

/// A borrowed list of edges. For PyG's contiguous `edge_index` of 2 × E ids on a GPU, it is:
///
///     {E, {ids, 1, advgpu::Memory::device}, {ids + E, 1, advgpu::Memory::device}}
struct EdgeListView {
  std::size_t edges = 0;
  EdgeIds sources;
  EdgeIds targets;
  EdgeWeights
      weights;  ///< Its data is null for an unweighted graph. Doubles are rounded to floats.
};

/// Returns one more than the largest id in the list, but at most kMaxNodes. Waits.
ADVGPU_API std::size_t count_nodes(Context& context, const EdgeListView& edges);

/// A graph of numbered nodes that was built in a context's memory, and owns its arrays there. They
/// have the bytes that a Graph of the same edges has. The context must outlive it.
///
///     const advgpu::DeviceGraph graph(context, advgpu::count_nodes(context, edges), edges);
///     const advgpu::Model model = advgpu::train(context, graph.view());
class ADVGPU_API DeviceGraph {
 public:
  /// Follows the rules of Graph's constructor, and throws the same errors. It works on the
  /// context's stream and threads, with memory from its allocator, and copies the columns that are
  /// not in the context's memory. Waits, after which the list may be freed.
  ///
  /// At its peak it holds about 24 bytes for each listed edge or each entry of the result,
  /// whichever are more, or 32 with weights.
  DeviceGraph(Context& context, std::size_t nodes, const EdgeListView& edges,
              const GraphOptions& options = {});
  DeviceGraph(DeviceGraph&&) noexcept;
  DeviceGraph& operator=(DeviceGraph&&) noexcept;
  ~DeviceGraph();

  /// Returns a view that borrows this graph's arrays, for train() and PreparedGraph. It is of host
  /// memory if the CPU built the graph. Any context on the same device can use it.
  CsrView view() const;
  /// Returns a copy in host memory. Waits.
  Graph to_host() const;

  std::size_t node_count() const { return view().nodes; }
  /// An undirected edge counts once.
  std::uint64_t edge_count() const;
  /// The number of nodes whose self-loop was dropped.
  std::uint64_t self_loops() const;
  bool directed() const { return view().directed; }
  bool weighted() const { return view().weights != nullptr; }
  /// Whether the graph is undirected, and the list gave each of its edges in both directions, with
  /// weights that differ by at most one part in 100,000. PyG lists an undirected graph that way.
  bool listed_both_ways() const;

 private:
  struct Arrays;

  std::unique_ptr<Arrays> arrays_;
};

}  // namespace advgpu
