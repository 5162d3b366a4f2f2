#pragma once

#include <functional>

#include "host/src/shard/table_shares.hpp"
#include "host/src/skip_gram/settings.hpp"

namespace advgpu {

/// Finds rows that span the graph's leading eigenvectors, by subspace iteration. It works in two
/// tables that it borrows, and owns only a few small matrices and two floats for each node.
class SpectralStart {
 public:
  /// It borrows all three.
  SpectralStart(ResidentGraph& graph, const Settings& settings, const TableShares& shares);

  /// Overwrites this worker's share of both tables, with unit rows. It calls
  /// `report` with its share done, which may throw. Waits.
  void run(float* targets, float* contexts, const std::function<void(double)>& report);

 private:
  bool is_one_step() const;
  // Each reads `rows_`. To replace it, each writes to `spare_`, and then swaps the two.
  void hold_by_columns(bool wanted);
  void scale_to_unit_rows();
  void blend(float own);
  void orthonormalize();

  ResidentGraph& graph_;
  const Settings& settings_;
  const TableShares& shares_;
  kernels::TableShape shape_;
  bool is_by_columns_ = false;
  float* rows_ = nullptr;
  float* spare_ = nullptr;
  kernels::Buffer<float> factors_;
  kernels::Buffer<float> norms_;
  kernels::Buffer<float> part_sums_;
  kernels::Buffer<double> gram_;
  kernels::Buffer<float> matrix_;
  /// Several workers need a third table to blend one table into the other and keep both.
  kernels::Buffer<float> third_;
};

}  // namespace advgpu
