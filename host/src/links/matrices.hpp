// The sparse and dense matrices of the link predictor, which all lie on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "advgpu/features.hpp"
#include "advgpu/matrix.hpp"
#include "host/src/graph/transposed.hpp"

namespace advgpu::links {

inline std::size_t row_count(const SparseMatrix& matrix) { return matrix.offsets.size() - 1; }

inline std::uint32_t row_size(const SparseMatrix& matrix, std::size_t row) {
  return static_cast<std::uint32_t>(matrix.offsets[row + 1] - matrix.offsets[row]);
}

inline std::span<const std::uint32_t> row_indices(const SparseMatrix& matrix, std::size_t row) {
  return std::span(matrix.indices).subspan(matrix.offsets[row], row_size(matrix, row));
}

/// Calls `visit(column, value)` on each entry of a row. The value can be changed if the matrix can.
template <typename Sparse, typename Visit>
void each_in_row(Sparse& matrix, std::size_t row, const Visit& visit) {
  const std::uint32_t* const indices = matrix.indices.data();
  auto* const values = matrix.values.data();
  const std::uint64_t end = matrix.offsets[row + 1];
  for (std::uint64_t at = matrix.offsets[row]; at < end; ++at) visit(indices[at], values[at]);
}

inline void append_entry(SparseMatrix& matrix, std::uint32_t column, float value) {
  matrix.indices.push_back(column);
  matrix.values.push_back(value);
}

inline void end_row(SparseMatrix& matrix) { matrix.offsets.push_back(matrix.indices.size()); }

/// Each entry is the larger of a square matrix's entry and its mirror image.
SparseMatrix symmetrized(const SparseMatrix& matrix);

Matrix<float> product(const SparseMatrix& left, const Matrix<float>& right, int threads);

Matrix<float> copy_of(const Matrix<float>& matrix);

/// A row of zeros stays as it is.
void scale_to_unit(std::span<float> row);
Matrix<float> with_unit_rows(Matrix<float> matrix);

/// `b` is at least as long as `a`.
inline float dot(std::span<const float> a, std::span<const float> b) {
  // Separate sums let the compiler use vectors without changing their order.
  constexpr std::size_t kLanes = 8;
  float sums[kLanes] = {};
  const std::size_t whole = a.size() / kLanes * kLanes;
  for (std::size_t i = 0; i < whole; i += kLanes) {
#pragma omp simd
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  float rest = 0;
  for (std::size_t i = whole; i < a.size(); ++i) rest += a[i] * b[i];
  return (sums[0] + sums[4]) + (sums[1] + sums[5]) + ((sums[2] + sums[6]) + (sums[3] + sums[7])) +
         rest;
}

}  // namespace advgpu::links
