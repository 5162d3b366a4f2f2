#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "advgpu/csr_view.hpp"
#include "advgpu/options.hpp"
#include "advgpu/walks.hpp"
#include "host/src/plans/staged.hpp"
#include "kernels/buffer.hpp"

namespace advgpu {

struct Adjacency;

/// An alias table over the nodes.
using NodeSampler = kernels::Buffer<kernels::AliasEntry>;

struct Degrees {
  kernels::Buffer<float> relative;  ///< Weighted, in and out, to the power 0.75, over the largest.
  NodeSampler negatives;
  std::uint32_t connected = 0;  ///< The nodes that have an edge.
};

/// A graph in a back end's memory. What only some methods need is made at its first use, which
/// allocates and waits.
class ResidentGraph {
 public:
  enum class Trust { check, already_checked };

  /// The proximity keeps the entries among so many nodes of at least this degree.
  static constexpr std::uint64_t kMostHubs = 4096;
  static constexpr std::uint64_t kLeastHubDegree = 24;

  ResidentGraph(kernels::Backend& backend, const CsrView& view, Trust trust);

  kernels::Backend& backend() const { return *backend_; }
  std::uint32_t nodes() const { return forward_.ref.nodes; }
  /// The CSR entries: an undirected edge counts twice.
  std::uint64_t arcs() const { return arcs_; }
  const kernels::GraphRef& forward() const { return forward_.ref; }
  /// The graph itself if it is undirected.
  const kernels::GraphRef& reverse();
  const Degrees& degrees();
  /// Draws a node by the weight of the edges that leave it.
  const NodeSampler& edge_sources();
  const kernels::ProximityRef& proximity();

  /// For the autoencoders, which define it. Throws OptionError for a directed graph.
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
                            const kernels::Cursor* cursor) const;
  /// The walks of a training epoch: one from each node, shuffled, every other against the edges.
  kernels::WalkJob epoch_walk_job(const WalkLaw& law, std::uint64_t seed,
                                  const kernels::Cursor* cursor);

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

  /// Over the largest, and to the power 0.75 if flattened.
  std::vector<float> relative_degrees(const kernels::GraphRef& incoming, bool flattened) const;
  NodeSampler node_sampler(const std::vector<float>& weights) const;
  void rank_hubs(Proximity& proximity) const;
  void take_offsets(const CsrView& view);
  void build_alias(Direction& direction);
  void scale_weights(const kernels::Buffer<float>& factors);

  kernels::Backend* backend_;
  std::uint64_t arcs_ = 0;
  Direction forward_;
  std::optional<Direction> reverse_;
  std::optional<Degrees> degrees_;
  NodeSampler edge_sources_;
  std::optional<Proximity> proximity_;
  std::shared_ptr<const Adjacency> adjacency_;
  /// Once it has been asked for. It is null if this graph's own weights are balanced.
  std::optional<std::unique_ptr<ResidentGraph>> balanced_;
};

void require_valid(const WalkLaw& law);

struct GraphSize;
void require_valid(const GraphSize& graph);
/// Throws unless the view has a size and offsets that the back end can read.
void require_offsets(const kernels::Backend& backend, const CsrView& view);
/// It reads one offset, and checks only what that needs.
GraphSize size_of(kernels::Backend& backend, const CsrView& view);

/// Upper bounds on a ResidentGraph's own arrays, without its degrees and proximity.
struct GraphBytes {
  std::uint64_t kept = 0;
  std::uint64_t weights = 0;  ///< The part of `kept` that drop_weights() frees.
  std::uint64_t peak = 0;     ///< While it is reversed.
};

/// `copied` if the caller's arrays lie in another memory.
GraphBytes resident_graph_bytes(const GraphSize& graph, bool copied,
                                Weights weights = Weights::as_given);
/// What with_weights() adds to them, for an undirected graph.
std::uint64_t balanced_graph_bytes(const GraphSize& graph, Weights weights);
std::uint64_t proximity_bytes(const GraphSize& graph);

}  // namespace advgpu
