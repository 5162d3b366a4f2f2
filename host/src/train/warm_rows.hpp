#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "advgpu/train.hpp"
#include "host/src/model/state.hpp"

namespace advgpu {

/// Applies a TrainControl's warm start. Without one it does nothing.
class WarmRows {
 public:
  /// Borrows the back end and the warm start. Throws unless that fits the graph and `dim`.
  WarmRows(kernels::Backend& backend, const TrainControl& control, const Names& names,
           std::uint32_t dim);

  /// The nodes that have an earlier row.
  std::size_t known() const { return known_; }
  /// The earlier nodes that the graph no longer has.
  std::size_t dropped() const { return dropped_; }
  /// A hash of all that it gives to training, and 0 without a warm start.
  std::uint64_t fingerprint() const;

  /// Sets the known nodes' rows, and their optimiser's state.
  void start(const StateList& state, bool raw) const;
  /// Gives frozen nodes their earlier vectors, of length 1, whoever their neighbours now are.
  void restore_frozen(MatrixView<float> vectors) const;

 private:
  using Edit = std::function<void(std::span<float> row, NodeId source)>;

  void edit_known_rows(MatrixView<float> table, const Edit& edit) const;
  bool has_tables() const { return init_->targets.rows() != 0; }

  kernels::Backend& backend_;
  const WarmStart* init_;
  bool freeze_;
  std::vector<NodeId> sources_;  ///< Each node's earlier row, or kNoNode.
  std::size_t known_ = 0;
  std::size_t dropped_ = 0;
};

}  // namespace advgpu
