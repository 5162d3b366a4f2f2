// The orthogonal Procrustes problem, whose answer is the orthogonal factor of transpose(from) * to.
#include "host/src/skip_gram/rotation.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "host/src/plans/staged.hpp"
#include "kernels/tables.hpp"

namespace advgpu {
namespace {

using RotationRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXd as_doubles(const Matrix<float>& rows) {
  return RotationRows::Map(rows.values().data(), static_cast<Eigen::Index>(rows.rows()),
                           static_cast<Eigen::Index>(rows.columns()))
      .cast<double>();
}

/// Newton's iteration takes the mean of a matrix and its inverse transpose. Scaling the two to one
/// norm brings it home in under ten steps.
void make_orthogonal(Eigen::MatrixXd& matrix) {
  constexpr int kMostSteps = 20;
  for (int step = 0; step < kMostSteps; ++step) {
    const Eigen::MatrixXd inverse = matrix.inverse();
    const double scale = std::sqrt(inverse.norm() / matrix.norm());
    matrix = (scale * matrix + inverse.transpose() / scale) / 2;
    // No singular value is now below 1, so their squares add up to the size only if all are 1.
    if (matrix.squaredNorm() < static_cast<double>(matrix.rows()) + 1e-6) return;
  }
}

}  // namespace

Matrix<float> closest_rotation(const Matrix<float>& from, const Matrix<float>& to) {
  Eigen::MatrixXd products = as_doubles(from).transpose() * as_doubles(to);
  // A little of the identity decides the directions that the rows leave open.
  const double norm = products.norm();
  products.diagonal().array() += norm > 0 ? 1e-6 * norm : 1;
  make_orthogonal(products);
  Matrix<float> rotation(from.columns(), from.columns());
  RotationRows::Map(rotation.values().data(), products.rows(), products.cols()) =
      products.cast<float>();
  return rotation;
}

void rotate_rows(kernels::Backend& backend, const Matrix<float>& rotation, MatrixView<float> rows) {
  constexpr std::size_t kBlockFloats = std::size_t{1} << 19;
  const Staged<const float> matrix = stage_table(backend, rotation.view());
  kernels::TableShape block{
      static_cast<std::uint32_t>(std::min(rows.rows, kBlockFloats / rows.columns)),
      static_cast<std::uint32_t>(rows.columns)};
  const auto given = kernels::Buffer<float>::filled(backend, block.elements());
  const kernels::Buffer<float> rotated(backend, block.elements());
  for (std::size_t first = 0; first < rows.rows; first += block.nodes) {
    block.nodes = static_cast<std::uint32_t>(std::min<std::size_t>(block.nodes, rows.rows - first));
    const MatrixView<float> part{rows.row(first).data(), block.nodes, rows.columns, rows.stride};
    copy_in<float>(backend, part, given.data(), block.stride());
    backend.tables().transform({given.data(), block, matrix.data(), rotated.data()});
    copy_out(backend, rotated.data(), block.stride(), part);
  }
}

}  // namespace advgpu
