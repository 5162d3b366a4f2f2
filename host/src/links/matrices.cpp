#include "host/src/links/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/graph/vector_clones.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::links {
namespace {

ADVGPU_VECTOR_CLONES void add_row_product(const SparseMatrix& left, std::size_t row,
                                          const Matrix<float>& right, float* out) {
  const std::size_t columns = right.columns();
  for (std::uint64_t at = left.offsets[row]; at < left.offsets[row + 1]; ++at) {
    const float* const from = right.row(left.indices[at]).data();
    const float factor = left.values[at];
#pragma omp simd
    for (std::size_t i = 0; i < columns; ++i) out[i] += factor * from[i];
  }
}

}  // namespace

SparseMatrix symmetrized(const SparseMatrix& matrix) {
  const SparseMatrix mirror = transposed(matrix.view());
  SparseMatrix result{.columns = matrix.columns};
  for (std::size_t row = 0; row < row_count(matrix); ++row) {
    std::uint64_t at = mirror.offsets[row];
    const std::uint64_t end = mirror.offsets[row + 1];
    const auto copy_mirror_below = [&](std::size_t column) {
      for (; at < end && mirror.indices[at] < column; ++at) {
        append_entry(result, mirror.indices[at], mirror.values[at]);
      }
    };
    each_in_row(matrix, row, [&](std::uint32_t column, float value) {
      copy_mirror_below(column);
      const bool in_both = at < end && mirror.indices[at] == column;
      append_entry(result, column, in_both ? std::max(value, mirror.values[at++]) : value);
    });
    copy_mirror_below(matrix.columns);
    end_row(result);
  }
  return result;
}

Matrix<float> product(const SparseMatrix& left, const Matrix<float>& right, int threads) {
  Matrix<float> result(row_count(left), right.columns());
  parallel_ranges(result.rows(), 256, threads, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      add_row_product(left, row, right, result.row(row).data());
    }
  });
  return result;
}

Matrix<float> copy_of(const Matrix<float>& matrix) {
  Matrix<float> copy(matrix.rows(), matrix.columns());
  std::ranges::copy(matrix.values(), copy.values().begin());
  return copy;
}

void scale_to_unit(std::span<float> row) {
  const float factor = kernels::inverse_or_zero(std::sqrt(dot(row, row)));
  for (float& value : row) value *= factor;
}

Matrix<float> with_unit_rows(Matrix<float> matrix) {
  for (std::size_t index = 0; index < matrix.rows(); ++index) scale_to_unit(matrix.row(index));
  return matrix;
}

}  // namespace advgpu::links
