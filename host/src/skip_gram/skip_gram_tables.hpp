#pragma once

#include "host/src/plans/resident_graph.hpp"
#include "host/src/run/state.hpp"
#include "host/src/skip_gram/settings.hpp"

namespace advgpu {

/// The target and context tables, in a back end's memory.
class SkipGramTables {
 public:
  /// Targets start uniform in +-1/dim. Contexts start at zero for tiles, and normal for pairs.
  SkipGramTables(ResidentGraph& graph, const Settings& settings);

  kernels::TableShape shape() const { return shape_; }
  kernels::Sides<float*> rows() const {
    return {target_.data(), (context_.size() != 0 ? context_ : target_).data()};
  }

  void list_state(StateList& state) const {
    state.add("target", target_, shape_);
    state.add("context", context_, shape_);
  }

  /// Returns the mean norm of the connected nodes' target rows. Waits.
  float mean_norm();

  /// After this only the targets can be used.
  void release_contexts() { context_ = {}; }
  /// Writes each node's smoothed unit row, and leaves the tables as they are. Waits.
  void write_vectors(ResidentGraph& graph, float smoothing, MatrixView<float> out);

 private:
  kernels::Backend& backend_;
  kernels::TableShape shape_;
  std::uint32_t connected_;
  /// The smoothing damps a node with more neighbours than this. In a dense graph that is none,
  /// since a hub is then only one of many neighbours.
  float hub_degree_;
  kernels::Buffer<float> target_;
  kernels::Buffer<float> context_;  ///< Empty if the targets serve as contexts too.
  kernels::Buffer<float> norms_;
  kernels::Buffer<float> factors_;
  kernels::Buffer<double> partial_sums_;
  kernels::Buffer<float> block_lengths_;  ///< write_vectors() works on this many rows at a time.
  kernels::Buffer<float> block_;
};

}  // namespace advgpu
