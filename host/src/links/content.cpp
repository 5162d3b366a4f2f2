#include "host/src/links/content.hpp"

#include <algorithm>
#include <cmath>

#include "advgpu/errors.hpp"
#include "host/src/autoencoder/resident_features.hpp"
#include "host/src/links/low_rank.hpp"

namespace advgpu::links {
namespace {

constexpr std::size_t kTopics = 128;

SparseMatrix nonzero_entries(MatrixView<const float> dense) {
  if (dense.memory != Memory::host) {
    throw InputError("the features must lie in host memory to predict links");
  }
  SparseMatrix matrix{.columns = dense.columns};
  for (std::size_t row = 0; row < dense.rows; ++row) {
    for (std::uint32_t column = 0; column < dense.columns; ++column) {
      if (dense.row(row)[column] != 0) append_entry(matrix, column, dense.row(row)[column]);
    }
    end_row(matrix);
  }
  return matrix;
}

SparseMatrix nonzero_entries(const SparseMatrixView& sparse) {
  SparseMatrix matrix{.columns = sparse.columns};
  for (std::size_t row = 0; row < sparse.rows; ++row) {
    for (std::uint64_t at = sparse.offsets[row]; at < sparse.offsets[row + 1]; ++at) {
      if (sparse.values[at] != 0) append_entry(matrix, sparse.indices[at], sparse.values[at]);
    }
    end_row(matrix);
  }
  return matrix;
}

SparseMatrix checked_copy(const FeatureView& features, std::size_t nodes) {
  size_of(features, static_cast<std::uint32_t>(nodes));  // It throws unless the view is sound.
  const auto* dense = std::get_if<MatrixView<const float>>(&features.matrix);
  return dense != nullptr ? nonzero_entries(*dense)
                          : nonzero_entries(std::get<SparseMatrixView>(features.matrix));
}

SparseMatrix by_tf_idf(SparseMatrix matrix) {
  std::vector<double> rarity(matrix.columns);
  for (const std::uint32_t column : matrix.indices) ++rarity[column];
  for (double& value : rarity) {
    value = 1 + std::log(static_cast<double>(row_count(matrix) + 1) / (value + 1));
  }
  for (std::size_t row = 0; row < row_count(matrix); ++row) {
    double squares = 0;
    each_in_row(matrix, row, [&](std::uint32_t column, float value) {
      squares += std::pow(value * rarity[column], 2);
    });
    each_in_row(matrix, row, [&](std::uint32_t column, float& value) {
      value = static_cast<float>(value * rarity[column] / std::sqrt(squares));
    });
  }
  return matrix;
}

}  // namespace

Content::Content(const FeatureView& features, std::size_t nodes, std::uint64_t seed, int threads)
    : words(by_tf_idf(checked_copy(features, nodes))),
      topics(
          with_unit_rows(low_rank(words, std::min(kTopics, words.columns), seed, threads).left)) {}

}  // namespace advgpu::links
