// Turns columns as they come into columns of like size. docs/autoencoders.md gives the rules.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "advgpu/features.hpp"
#include "advgpu/memory.hpp"
#include "kernels/device.hpp"

namespace advgpu {

/// A sound view with its matrix in host memory. It borrows the view, and copies only from a device.
class HostFeatures {
 public:
  HostFeatures(kernels::Backend& backend, const FeatureView& view);
  HostFeatures(const HostFeatures&) = delete;
  HostFeatures& operator=(const HostFeatures&) = delete;

  const FeatureView& view() const { return view_; }

 private:
  Matrix<float> copy_;
  FeatureView view_;
};

struct FittedScaling {
  FeatureScaling scaling;
  std::string summary;                       ///< It says what becomes of each kind of column.
  std::vector<std::string> ignored_columns;  ///< These are categories that hold names or free text.
};

// Each view below is sound and lies in host memory.

/// Throws InputError for an infinite value, or if no column tells any nodes apart.
FittedScaling fit_scaling(const FeatureView& view, std::size_t nodes);

/// The scaled matrix has the view's columns that are not dropped, then an indicator for each level
/// of each category, and last any bias.
std::size_t scaled_columns(const FeatureScaling& scaling);

/// Throws InputError if the view lacks one of the categories.
SparseMatrix scale_to_sparse(const FeatureScaling& scaling, const FeatureView& view,
                             std::size_t nodes);

/// The same values, which stay dense if they were, unless they are mostly indicators.
class ScaledFeatures {
 public:
  ScaledFeatures(const FeatureScaling& scaling, const FeatureView& view, std::size_t nodes);

  FeatureView view() const;

 private:
  std::variant<Matrix<float>, SparseMatrix> matrix_;
};

/// Returns the largest size that scaling can give.
FeatureSize scaled_size_bound(FeatureSize size, std::size_t nodes);

/// Returns the most host memory that fitting and scaling take, for a result of this size.
std::uint64_t scaling_bytes(const FeatureSize& scaled, std::size_t nodes);

}  // namespace advgpu
