// A matrix's leading singular vectors, found where the matrix lies.
#pragma once

#include <functional>
#include <vector>

#include "advgpu/matrix.hpp"
#include "kernels/layers.hpp"

namespace advgpu {

/// The directions along which a table's rows spread, from the widest down.
struct PrincipalAxes {
  Matrix<float> directions;    ///< Each column has length 1, and its largest entry is positive.
  std::vector<float> squares;  ///< The sum of the rows' squares along each direction.
};

/// `gram` has the upper triangle of transpose(table) * table.
PrincipalAxes principal_axes(MatrixView<const double> gram);

/// Subspace iteration on a matrix that it knows only by its products. Its sums have a fixed order.
class TruncatedSvd {
 public:
  /// Prepares out = matrix * in, or the same with the matrix transposed. Both have `dim` columns.
  using Product = std::function<kernels::Work(bool transposed, const float* in, float* out,
                                              std::uint32_t dim, kernels::ProductWorkspace&)>;

  TruncatedSvd(kernels::Arena arena, std::uint32_t rows, std::uint32_t columns, std::uint32_t rank,
               const Product& product);

  /// Returns the squares of the singular values, from the largest down. Those beyond the matrix's
  /// own rank are near zero. Waits.
  std::vector<float> run(kernels::StreamKey key) const;

  /// After run(), these return the right singular vectors, and the matrix's rows on them. They
  /// wait.
  Matrix<float> right() const;
  Matrix<float> left() const;

 private:
  PrincipalAxes axes_of(const float* table, kernels::TableShape shape) const;
  /// right = spare * map
  void transform_spare(const Matrix<float>& map) const;
  void iterate(kernels::StreamKey key) const;

  kernels::Backend& backend_;
  kernels::TableShape left_shape_;
  kernels::TableShape right_shape_;
  kernels::Buffer<float> left_;
  kernels::Buffer<float> right_;
  kernels::Buffer<float> spare_;
  kernels::Buffer<float> part_sums_;
  kernels::Buffer<double> gram_;
  kernels::Buffer<float> map_;
  kernels::ProductWorkspace workspace_;
  kernels::Work right_to_left_;
  kernels::Work left_to_spare_;
};

}  // namespace advgpu
