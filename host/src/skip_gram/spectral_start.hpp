#pragma once

#include <functional>

#include "host/src/skip_gram/settings.hpp"

namespace advgpu {

/// Finds rows that span the graph's leading eigenvectors, by subspace iteration. It works in two
/// tables that it borrows, and owns only a few small matrices and two floats for each node.
class SpectralStart {
 public:
  /// It borrows both.
  SpectralStart(ResidentGraph& graph, const Settings& settings);

  /// Overwrites both tables, with unit rows. It calls
  /// `report` with its share done, which may throw. Waits.
  void run(float* targets, float* contexts, const std::function<void(double)>& report);

 private:
  // Each reads `rows_`. The last two write to `spare_`, and then swap the two.
  void scale_to_unit_rows() const;
  void blend(float own);
  void orthonormalize();

  ResidentGraph& graph_;
  const Settings& settings_;
  kernels::TableShape shape_;
  float* rows_ = nullptr;
  float* spare_ = nullptr;
  kernels::Buffer<float> factors_;
  kernels::Buffer<float> norms_;
  kernels::Buffer<float> part_sums_;
  kernels::Buffer<double> gram_;
  kernels::Buffer<float> matrix_;
};

}  // namespace advgpu
