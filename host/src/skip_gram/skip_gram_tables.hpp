#pragma once

#include "host/src/plans/resident_graph.hpp"
#include "host/src/run/state.hpp"
#include "host/src/shard/table_shares.hpp"
#include "host/src/skip_gram/settings.hpp"

namespace advgpu {

/// One worker's share of the target and context tables, in a back end's memory.
class SkipGramTables {
 public:
  /// Targets start uniform in +-1/dim. Contexts start at zero for tiles, and normal for pairs.
  SkipGramTables(ResidentGraph& graph, const Settings& settings, WorkerGroup& group);

  /// That of a whole table.
  kernels::TableShape shape() const { return shares_.whole(); }
  const TableShares& shares() const { return shares_; }
  kernels::Sides<float*> rows() const {
    return {target_.data(), (context_.size() != 0 ? context_ : target_).data()};
  }

  void list_state(StateList& state) const;

  /// Returns the mean norm of the connected nodes' target rows. Waits.
  float mean_norm();

  /// Frees the contexts. With a `smoothing`, the targets first become the smoothed unit rows.
  void make_vectors(ResidentGraph& graph, std::optional<float> smoothing);

 private:
  /// Gives every worker the norms of all the target rows.
  void measure_norms();

  kernels::Backend& backend_;
  TableShares shares_;
  std::uint32_t connected_;
  /// The smoothing damps a node with more neighbours than this. In a dense graph that is none,
  /// since a hub is then only one of many neighbours.
  float hub_degree_;
  kernels::Buffer<float> target_;
  kernels::Buffer<float> context_;  ///< Empty if the targets serve as contexts too.
  kernels::Buffer<float> norms_;
  kernels::Buffer<float> factors_;
  kernels::Buffer<double> partial_sums_;
};

}  // namespace advgpu
