#include "host/src/links/content.hpp"

#include <algorithm>

#include "advgpu/errors.hpp"
#include "host/src/autoencoder/feature_scaling.hpp"
#include "host/src/autoencoder/resident_features.hpp"
#include "host/src/links/low_rank.hpp"

namespace advgpu::links {
namespace {

constexpr std::size_t kTopics = 128;

FittedScaling fit_on_host(const FeatureView& features, std::size_t nodes) {
  size_of(features, static_cast<std::uint32_t>(nodes));  // It throws unless the view is sound.
  const auto* dense = std::get_if<MatrixView<const float>>(&features.matrix);
  if (dense != nullptr && dense->memory != Memory::host) {
    throw InputError("the features must lie in host memory to predict links");
  }
  return fit_scaling(features, nodes);
}

}  // namespace

Content::Content(const FeatureView& features, std::size_t nodes, std::uint64_t seed, int threads) {
  FittedScaling fitted = fit_on_host(features, nodes);
  summary = std::move(fitted.summary);
  ignored_columns = std::move(fitted.ignored_columns);
  words = scale_to_sparse(fitted.scaling, features, nodes);
  for (std::size_t row = 0; row < nodes; ++row) {
    scale_to_unit(std::span(words.values).subspan(words.offsets[row], row_size(words, row)));
  }
  topics = with_unit_rows(low_rank(words, std::min(kTopics, words.columns), seed, threads).left);
}

}  // namespace advgpu::links
