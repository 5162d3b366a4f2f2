#include "host/src/links/embeddings.hpp"

#include <cmath>

#include "advgpu/autoencoder.hpp"
#include "advgpu/train.hpp"
#include "host/src/links/low_rank.hpp"
#include "host/src/links/near_nodes.hpp"

namespace advgpu::links {
namespace {

constexpr std::size_t kFactors = 64;

std::vector<float> row_lengths(const Matrix<float>& rows) {
  std::vector<float> lengths(rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    lengths[i] = std::sqrt(dot(rows.row(i), rows.row(i)));
  }
  return lengths;
}

/// Unit rows of a blend of each row and the mean of its neighbours' rows, which has `share` of it.
Matrix<float> blend_with_neighbors(const Topology& topology, const Matrix<float>& rows, float share,
                                   int threads) {
  Matrix<float> blend = product(topology.steps, rows, threads);
  for (std::size_t i = 0; i < blend.values().size(); ++i) {
    blend.values()[i] = share * blend.values()[i] + (1 - share) * rows.values()[i];
  }
  return with_unit_rows(std::move(blend));
}

// The vectors give a few signals of many, so both models are smaller than their defaults.

void train_skip_gram_rows(Context& context, const CsrView& graph, std::uint64_t seed,
                          const ProgressCallback& progress, Embeddings& out) {
  const auto report = [&](const Progress& now) { return !progress || progress(now.fraction); };
  Model model = train(context, graph, {.dim = 64, .raw = true, .seed = seed},
                      {.progress = report, .return_contexts = true});
  out.targets = std::move(model.vectors);
  out.contexts = std::move(model.context_vectors);
}

void train_encoded_rows(Context& context, const CsrView& graph, const PredictorOptions& options,
                        const ProgressCallback& progress, Embeddings& out) {
  constexpr std::uint32_t kEpochs = 80;
  const auto report = [&](const AutoencoderOptions& /*resolved*/, const auto& history) {
    return !progress || progress(static_cast<double>(history.size()) / kEpochs);
  };
  const AutoencoderOptions settings{.model = Autoencoder::gae,
                                    .epochs = kEpochs,
                                    .decoder = Decoder::sampled,
                                    .seed = options.seed,
                                    .keep_features = false};  // The topics are signals already.
  AutoencoderModel model =
      train(context, graph, settings, {.features = options.features}, {.progress = report});
  out.encoded_lengths = row_lengths(model.vectors);
  out.encoded = with_unit_rows(std::move(model.vectors));
}

/// A low-rank copy of the adjacency matrix also has entries where edges are missing. Damping its
/// weaker directions, as ridge regression does, comes near EASE (Steck 2019) in linear time.
void factor_adjacency(const Edges& edges, const Topology& topology, std::uint64_t seed, int threads,
                      Embeddings& out) {
  // A bipartite graph's matrix holds one block twice, so only its left nodes' rows are taken.
  const bool sided = !edges.sides.empty();
  SparseMatrix matrix = sided ? topology.steps : edges.weights;
  std::vector<float> row_scales(edges.nodes());
  std::vector<float> column_scales(edges.nodes());
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    const NodeTraits& traits = topology.traits[node];
    row_scales[node] = std::exp((sided ? traits.log_degree : traits.log_out_degree) / 2);
    column_scales[node] = std::exp((sided ? traits.log_degree : traits.log_in_degree) / 4);
  }
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    each_in_row(matrix, node, [&](NodeId target, float& value) {
      value = topology.is_right(node) ? 0 : 1 / (row_scales[node] * column_scales[target]);
    });
  }

  auto [left, right, squares] = low_rank(matrix, kFactors, seed, threads);
  const float ridge = squares[kCoarseFactors / 2] + 1e-3F * squares[0];
  for (NodeId node = 0; node < edges.nodes(); ++node) {
    for (std::size_t i = 0; i < kFactors; ++i) {
      float& source = left.row(node)[i];
      float& target = right.row(node)[i];
      source *= row_scales[node] * squares[i] / (squares[i] + ridge);
      target *= column_scales[node];
      if (sided) source = target = topology.is_right(node) ? target : source;
    }
  }
  out.source_factors = std::move(left);
  out.target_factors = std::move(right);
}

}  // namespace

Embeddings embed_nodes(Context& context, const Edges& edges, const Topology& topology,
                       const Content* content, const PredictorOptions& options) {
  const auto threads = static_cast<int>(context.threads());
  // Paths, degrees and factors know the edges' directions, so the models need not.
  const SparseMatrix both_ways = edges.directed ? symmetrized(edges.weights) : SparseMatrix();
  const SparseMatrix& weights = edges.directed ? both_ways : edges.weights;
  const CsrView graph{.nodes = edges.nodes(),
                      .offsets = weights.offsets.data(),
                      .neighbors = weights.indices.data(),
                      .weights = edges.weighted ? weights.values.data() : nullptr};
  Embeddings out;
  const auto search = [&](const Matrix<float>& rows, const ProgressCallback& progress) {
    out.near_nodes.push_back(find_near_nodes(context, topology, rows, options.seed, progress));
  };

  const double features_end = content != nullptr ? 0.7 : 0;
  if (content != nullptr) {
    train_encoded_rows(context, graph, options, part_of(options.progress, 0, 0.6), out);
    out.topics_within_one = blend_with_neighbors(topology, content->topics, 0.6F, threads);
    out.topics_within_two = blend_with_neighbors(topology, out.topics_within_one, 0.8F, threads);
    search(out.encoded, part_of(options.progress, 0.6, 0.65));
    search(out.topics_within_one, part_of(options.progress, 0.65, features_end));
  }
  const ProgressCallback rest = part_of(options.progress, features_end, 1);
  train_skip_gram_rows(context, graph, options.seed, part_of(rest, 0, 0.7), out);
  out.smoothed =
      blend_with_neighbors(topology, with_unit_rows(copy_of(out.targets)), 0.8F, threads);
  factor_adjacency(edges, topology, options.seed, threads, out);
  search(out.smoothed, part_of(rest, 0.85, 1));
  return out;
}

}  // namespace advgpu::links
