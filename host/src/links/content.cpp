#include "host/src/links/content.hpp"

#include <algorithm>

#include "advgpu/errors.hpp"
#include "host/src/autoencoder/feature_scaling.hpp"
#include "host/src/autoencoder/resident_features.hpp"
#include "host/src/links/low_rank.hpp"

namespace advgpu::links {
namespace {

constexpr std::size_t kTopics = 128;

SparseMatrix scaled_unit_rows(const FeatureView& features, std::size_t nodes) {
  size_of(features, static_cast<std::uint32_t>(nodes));  // It throws unless the view is sound.
  const auto* dense = std::get_if<MatrixView<const float>>(&features.matrix);
  if (dense != nullptr && dense->memory != Memory::host) {
    throw InputError("the features must lie in host memory to predict links");
  }
  SparseMatrix matrix = scale_to_sparse(fit_scaling(features, nodes).scaling, features, nodes);
  for (std::size_t row = 0; row < nodes; ++row) {
    scale_to_unit(std::span(matrix.values).subspan(matrix.offsets[row], row_size(matrix, row)));
  }
  return matrix;
}

}  // namespace

Content::Content(const FeatureView& features, std::size_t nodes, std::uint64_t seed, int threads)
    : words(scaled_unit_rows(features, nodes)),
      topics(
          with_unit_rows(low_rank(words, std::min(kTopics, words.columns), seed, threads).left)) {}

}  // namespace advgpu::links
