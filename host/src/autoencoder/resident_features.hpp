#pragma once

#include "advgpu/features.hpp"
#include "advgpu/memory.hpp"
#include "host/src/plans/adjacency.hpp"

namespace advgpu {

/// Throws InputError unless the view is sound, and has a row for each node.
FeatureSize size_of(const FeatureView& view, std::uint32_t nodes);

/// A copy of the features X in a back end's memory. Without features, X is the identity.
class ResidentFeatures {
 public:
  ResidentFeatures(kernels::Arena arena, const FeatureSize& size, std::uint32_t nodes);
  /// Takes the view's matrix alone. Throws InputError for one that cannot be used.
  ResidentFeatures(kernels::Backend& backend, const FeatureView& view, std::uint32_t nodes,
                   bool unit_rows);

  bool is_identity() const { return dense_.size() == 0 && sparse_.columns == 0; }
  std::uint32_t columns() const { return shape_.dim; }

  /// Prepares out = X * in, or the same with X transposed. It borrows this object.
  kernels::Work product(bool transposed, const float* in, float* out, std::uint32_t dim,
                        kernels::ProductWorkspace& workspace) const;

 private:
  void load(MatrixView<const float> view, bool unit_rows);
  void load(const SparseMatrixView& view, bool unit_rows);

  kernels::Backend& backend_;
  kernels::TableShape shape_;
  kernels::Buffer<float> dense_;
  // cuSPARSE's transposed products do not repeat bit for bit, so the transpose is stored.
  ResidentSparse sparse_;
  ResidentSparse transpose_;
};

}  // namespace advgpu
