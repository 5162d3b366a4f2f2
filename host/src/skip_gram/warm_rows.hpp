#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "advgpu/train.hpp"
#include "host/src/run/state.hpp"
#include "host/src/skip_gram/settings.hpp"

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
  /// Whether the earlier vectors differ in length, as raw ones and most other programs' do.
  bool starts_from_raw_vectors() const { return raw_vectors_; }
  /// A hash of all that it gives to training, and 0 without a warm start.
  std::uint64_t fingerprint() const;

  /// Sets the known nodes' rows, and their optimiser's state.
  void start(const StateList& state, const Settings& settings) const;
  /// Lets the known targets move, if they were held for the first epoch.
  void end_first_epoch(const StateList& state, const Settings& settings) const;
  /// Rotates smoothed unit vectors onto the earlier ones.
  void align(MatrixView<float> vectors, const Settings& settings) const;
  /// Gives frozen nodes their earlier vectors, of length 1, whoever their neighbours now are.
  void restore_frozen(MatrixView<float> vectors) const;

 private:
  using Edit = std::function<void(std::span<float> row, NodeId source)>;

  void edit_known_rows(MatrixView<float> table, const Edit& edit) const;
  void fill_known_rows(MatrixView<float> table, float value) const;
  /// Of a sample of the known nodes.
  Matrix<float> rotation_onto_earlier(MatrixView<float> vectors) const;
  /// Moves the known nodes' vectors up to half way back, if on average they have turned far.
  void pull_towards_earlier(MatrixView<float> vectors) const;
  bool freezes_tables(const Settings& settings) const;
  bool fits_contexts_first(const Settings& settings) const;
  bool has_tables() const { return init_->targets.rows() != 0; }

  kernels::Backend& backend_;
  const WarmStart* init_;
  bool freeze_;
  std::vector<NodeId> sources_;  ///< Each node's earlier row, or kNoNode.
  std::size_t known_ = 0;
  std::size_t dropped_ = 0;
  bool raw_vectors_ = false;
};

}  // namespace advgpu
