// The tables of vectors that the predictor learns from a graph. Each has a row for each node.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "advgpu/predict.hpp"
#include "host/src/links/content.hpp"
#include "host/src/links/topology.hpp"

namespace advgpu::links {

/// The factors start with this many columns of the coarsest structure.
inline constexpr std::size_t kCoarseFactors = 16;

struct Embeddings {
  // These are skip-gram's two tables as trained, and its smoothed vectors, which have length 1.
  Matrix<float> targets;
  Matrix<float> contexts;
  Matrix<float> smoothed;

  // The product of a source's and a target's factors estimates their entry in the adjacency matrix.
  Matrix<float> source_factors;
  Matrix<float> target_factors;

  // These are empty without features. Their rows have length 1.
  Matrix<float> encoded;  ///< The autoencoder's rows.
  std::vector<float> encoded_lengths;
  Matrix<float> topics_within_one;  ///< The topics of a node and its neighbours.
  Matrix<float> topics_within_two;

  std::vector<Matrix<NodeId>> near_nodes;  ///< There is one for each table that was searched.
};

/// `content` is null without features.
Embeddings embed_nodes(Context& context, const Edges& edges, const Topology& topology,
                       const Content* content, const PredictorOptions& options);

/// Reports a part of some work, which covers the shares from `begin` to `end` of the whole.
inline ProgressCallback part_of(const ProgressCallback& whole, double begin, double end) {
  if (!whole) return {};
  return [=](double fraction) { return whole(std::min(begin + fraction * (end - begin), end)); };
}

}  // namespace advgpu::links
