#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "advgpu/csr_view.hpp"
#include "advgpu/options.hpp"
#include "advgpu/walks.hpp"
#include "host/src/plans/staged.hpp"
#include "kernels/buffer.hpp"
#include "kernels/math/proximity.hpp"
#include "kernels/math/walk.hpp"

namespace advgpu {

struct Adjacency;
struct GraphSize;

/// An alias table over the nodes.
using NodeSampler = kernels::Buffer<kernels::AliasEntry>;

struct Degrees {
  /// Each node's weighted degree, in and out, over the largest and to the power 0.75.
  kernels::Buffer<float> relative;
  NodeSampler negatives;
  std::uint32_t connected = 0;  ///< The number of nodes that have an edge.
};

/// A graph in a back end's memory. What only some methods need is made at its first use, which
/// allocates and waits.
class ResidentGraph {
 public:
  enum class Trust { check, already_checked };

  ResidentGraph(kernels::Backend& backend, const CsrView& view, Trust trust);
  /// Stands for any graph of this size in that memory, on an arena that only counts. Where the
  /// sizes of its parts depend on the edges, it takes the largest.
  ResidentGraph(kernels::Arena counting, const GraphSize& size, Memory memory);

  /// What is built on this graph takes its buffers from the same arena.
  kernels::Arena arena() const { return arena_; }
  kernels::Backend& backend() const { return arena_.backend(); }
  std::uint32_t nodes() const { return forward_.ref.nodes; }
  /// The number of CSR entries, in which an undirected edge counts twice.
  std::uint64_t arcs() const { return arcs_; }
  const kernels::GraphRef& forward() const { return forward_.ref; }
  /// The same arrays, as a caller would give them.
  CsrView view() const;
  /// The graph itself if it is undirected.
  const kernels::GraphRef& reverse();
  const Degrees& degrees();
  /// Draws a node by the weight of the edges that leave it.
  const NodeSampler& edge_sources();
  const kernels::ProximityRef& proximity();

  /// Throws OptionError for a directed graph.
  const Adjacency& adjacency();

  /// A hash of the edges, their weights and their direction. Waits.
  std::uint64_t fingerprint() const;

  /// Balances this object's weights, and leaves the caller's arrays as they are. Call it before
  /// anything but reverse() has been made from them.
  void balance_weights();
  /// The same for a graph that others share: this one, or a balanced one that it keeps.
  ResidentGraph& with_weights(Weights weights);

  /// Frees this object's copies of the weights, for a caller that only draws first-order steps.
  void drop_weights();

  /// Walks along the edges. The caller says how many, and where they go.
  kernels::WalkJob walk_job(const WalkLaw& law, std::uint64_t seed,
                            const kernels::RoundState* round_state) const;
  /// The walks of a training epoch: one from each node, shuffled, every other against the edges.
  kernels::WalkJob epoch_walk_job(const WalkLaw& law, std::uint64_t seed,
                                  const kernels::RoundState* round_state);

 private:
  struct Direction {
    kernels::GraphRef ref;
    kernels::Buffer<std::uint64_t> offsets;
    kernels::Buffer<NodeId> neighbors;
    kernels::Buffer<float> weights;
    kernels::Buffer<kernels::AliasEntry> alias;
    kernels::Buffer<float> mean_weights;
  };

  struct Proximity {
    kernels::ProximityRef ref;
    kernels::Buffer<double> inverse_strengths;
    kernels::Buffer<double> column_sums;
    kernels::Buffer<std::uint32_t> hub_ranks;
    kernels::Buffer<float> hub_entries;
  };

  /// `arcs` is given only to a graph that is counted. Any other reads it from its offsets.
  ResidentGraph(kernels::Arena arena, const CsrView& view, Trust trust, std::uint64_t arcs);

  /// Runs a kernel, unless the graph is only counted.
  template <typename Op>
  void for_each(std::uint64_t count, const Op& op) const;
  /// Weighs each node by its degree over the largest, to the power 0.75 if flattened.
  Degrees weigh_nodes(const kernels::GraphRef& incoming, bool flattened) const;
  void rank_hubs(Proximity& proximity) const;
  void take_offsets(const CsrView& view);
  void build_alias(Direction& direction);
  void scale_weights(const kernels::Buffer<float>& factors);

  kernels::Arena arena_;
  std::uint64_t arcs_ = 0;
  Direction forward_;
  std::optional<Direction> reverse_;
  std::optional<Degrees> degrees_;
  std::optional<NodeSampler> edge_sources_;
  std::optional<Proximity> proximity_;
  std::shared_ptr<const Adjacency> adjacency_;
  /// It is set once it has been asked for, and null if this graph's own weights are balanced.
  std::optional<std::unique_ptr<ResidentGraph>> balanced_;
};

/// Returns the size of a view. It reads one offset, and checks only what that needs.
GraphSize size_of(kernels::Backend& backend, const CsrView& view);

}  // namespace advgpu
