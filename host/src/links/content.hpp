#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "advgpu/features.hpp"
#include "host/src/links/matrices.hpp"

namespace advgpu::links {

/// What the nodes' features say by themselves, whatever the edges are.
struct Content {
  /// Throws InputError unless the features lie on the host, and have a row for each node.
  Content(const FeatureView& features, std::size_t nodes, std::uint64_t seed, int threads);

  std::string summary;  ///< It says what became of the columns.
  std::vector<std::string> ignored_columns;
  SparseMatrix words;    ///< The scaled features, in rows of length 1.
  Matrix<float> topics;  ///< Those rows on their leading singular vectors, also of length 1.
};

}  // namespace advgpu::links
