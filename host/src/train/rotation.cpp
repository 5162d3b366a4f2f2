// The orthogonal Procrustes problem, whose answer is the orthogonal factor of transpose(from) * to.
#include "host/src/train/rotation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "host/src/graph/vector_clones.hpp"
#include "host/src/ops/staged.hpp"

namespace advgpu {
namespace {

ADVGPU_VECTOR_CLONES void add_multiple(std::span<double> sum, double factor,
                                       std::span<const double> row) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * row[i];
}

double frobenius_norm(const Matrix<double>& matrix) {
  const std::span<const double> values = matrix.values();
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

/// Gauss-Jordan elimination in place, with the largest pivot of each column.
void invert_in_place(Matrix<double>& matrix) {
  const std::size_t size = matrix.rows();
  std::vector<std::size_t> pivots(size);
  for (std::size_t k = 0; k < size; ++k) {
    pivots[k] = k;
    for (std::size_t i = k + 1; i < size; ++i) {
      if (std::abs(matrix.row(i)[k]) > std::abs(matrix.row(pivots[k])[k])) pivots[k] = i;
    }
    if (pivots[k] != k) std::ranges::swap_ranges(matrix.row(k), matrix.row(pivots[k]));
    const double inverse = 1 / std::exchange(matrix.row(k)[k], 1);
    for (double& value : matrix.row(k)) value *= inverse;
    for (std::size_t i = 0; i < size; ++i) {
      if (i != k) add_multiple(matrix.row(i), -std::exchange(matrix.row(i)[k], 0), matrix.row(k));
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t k = size; k-- > 0;) std::swap(matrix.row(i)[k], matrix.row(i)[pivots[k]]);
  }
}

/// Newton's iteration takes the mean of a matrix and its inverse transpose. Scaling the two to one
/// norm brings it home in under ten steps.
void make_orthogonal(Matrix<double>& matrix) {
  constexpr int kMostSteps = 20;
  const std::size_t size = matrix.rows();
  Matrix<double> inverse(size, size);
  for (int step = 0; step < kMostSteps; ++step) {
    std::ranges::copy(matrix.values(), inverse.values().begin());
    invert_in_place(inverse);
    const double scale = std::sqrt(frobenius_norm(inverse) / frobenius_norm(matrix));
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        matrix.row(i)[j] = (scale * matrix.row(i)[j] + inverse.row(j)[i] / scale) / 2;
      }
    }
    // No singular value is now below 1, so their squares add up to `size` only if all are 1.
    if (std::pow(frobenius_norm(matrix), 2) < static_cast<double>(size) + 1e-6) return;
  }
}

}  // namespace

Matrix<float> closest_rotation(const Matrix<float>& from, const Matrix<float>& to) {
  const std::size_t dim = from.columns();
  Matrix<double> products(dim, dim);
  std::vector<double> wanted(dim);
  for (std::size_t row = 0; row < from.rows(); ++row) {
    std::ranges::copy(to.row(row), wanted.begin());
    for (std::size_t i = 0; i < dim; ++i) add_multiple(products.row(i), from.row(row)[i], wanted);
  }
  // A little of the identity decides the directions that the rows leave open.
  const double norm = frobenius_norm(products);
  for (std::size_t i = 0; i < dim; ++i) products.row(i)[i] += norm > 0 ? 1e-6 * norm : 1;
  make_orthogonal(products);
  Matrix<float> rotation(dim, dim);
  std::ranges::transform(products.values(), rotation.values().begin(),
                         [](double value) { return static_cast<float>(value); });
  return rotation;
}

void rotate_rows(kernels::Backend& backend, const Matrix<float>& rotation, MatrixView<float> rows) {
  constexpr std::size_t kBlockFloats = std::size_t{1} << 19;
  const Staged<const float> matrix = stage_table(backend, rotation.view());
  kernels::TableShape block{
      static_cast<std::uint32_t>(std::min(rows.rows, kBlockFloats / rows.columns)),
      static_cast<std::uint32_t>(rows.columns)};
  const kernels::Buffer<float> given(backend, block.elements());
  const kernels::Buffer<float> rotated(backend, block.elements());
  for (std::size_t first = 0; first < rows.rows; first += block.nodes) {
    block.nodes = static_cast<std::uint32_t>(std::min<std::size_t>(block.nodes, rows.rows - first));
    const MatrixView<float> part{rows.row(first).data(), block.nodes, rows.columns, rows.stride};
    copy_in<float>(backend, part, given.data(), block.stride());
    const kernels::MultiplyRows multiply{given.data(), block, matrix.data(), rotated.data()};
    backend.for_each(multiply.count(), multiply);
    copy_out(backend, rotated.data(), block.stride(), part);
  }
}

}  // namespace advgpu
