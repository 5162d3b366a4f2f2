#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/src/links/matrices.hpp"

namespace advgpu::links {

/// A matrix is near `left` times the transpose of `right`. The strongest column comes first.
struct LowRank {
  Matrix<float> left;          ///< The left singular vectors, times their singular values.
  Matrix<float> right;         ///< The right singular vectors.
  std::vector<float> squares;  ///< The squares of the singular values.
};

/// It runs on the CPU. Columns beyond the matrix's own rank are near zero.
LowRank low_rank(const SparseMatrix& matrix, std::size_t rank, std::uint64_t seed, int threads);

}  // namespace advgpu::links
