// Scores vectors on classes, links and clusters. docs/evaluation.md has the protocols.
//
// Each call reads `vectors`, an N × d view of finite values in host memory, whose row i belongs to
// node i. Scores are percentages, and are the same at any thread count. A call throws InputError
// for input that it cannot score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "advgpu/export.hpp"
#include "advgpu/graph.hpp"
#include "advgpu/labels.hpp"
#include "advgpu/matrix.hpp"
#include "advgpu/progress.hpp"

namespace advgpu {

struct ClassifyOptions {
  std::vector<double> ratios = {0.1};  ///< Shares of the labelled nodes to train on.
  /// Follows Dai et al.: the rows are not scaled to length 1, and the SVM has no intercept.
  bool paper = false;
  /// The number of random splits for each ratio. The default is 5, or 10 with `paper`.
  std::optional<unsigned> repeats;
  std::uint64_t seed = 1;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  ProgressCallback progress;
};

struct Estimate {
  double mean = 0;
  double deviation = 0;  ///< The sample standard deviation; 0 for one repeat.
};

struct ClassScores {
  double ratio = 0;
  unsigned repeats = 0;
  Estimate micro_f1;
  Estimate macro_f1;
};

/// Fits one linear SVM for each class to a random share of the labelled nodes, and tests on the
/// rest. A test node with k labels is given its k best-scoring classes. Returns one result for each
/// ratio, which does not depend on the other ratios.
///
///     auto labels = advgpu::read_labels("labels.tsv", graph.names());
///     auto scores = advgpu::evaluate_classes(model.vectors.view(), labels, {.ratios = {0.5}});
///     double micro_f1 = scores[0].micro_f1.mean;
ADVGPU_API std::vector<ClassScores> evaluate_classes(MatrixView<const float> vectors,
                                                     const Labels& labels,
                                                     const ClassifyOptions& options = {});

/// Borrowed lists of pairs.
struct LinkExamples {
  std::span<const Edge> edges;
  std::span<const Edge> non_edges;
};

struct LinkOptions {
  /// If this is unset, a pair's score is the dot product of its vectors. If it is set, the score
  /// comes from a linear SVM that is fitted to these pairs, leaving out self-loops and pairs with
  /// kNoNode. The SVM's input is the element-wise product of the two vectors, each scaled to length
  /// 1.
  std::optional<LinkExamples> fit;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  ProgressCallback progress;
};

/// A node counts as having no vector if it is kNoNode or its row is all zeros, as training leaves
/// the row of a node without edges. A pair that touches such a node scores 0, whether or not it is
/// an edge.
struct LinkScores {
  double auc = 0;                ///< A tie between an edge and a non-edge counts half.
  double average_precision = 0;  ///< Tied pairs share one threshold.
  std::size_t edges_without_vector = 0;
  std::size_t non_edges_without_vector = 0;
  /// The same scores over only the pairs whose nodes both have vectors. They are unset if that
  /// leaves no edge or no non-edge.
  std::optional<double> auc_with_vectors;
  std::optional<double> average_precision_with_vectors;
};

/// Measures how well the vectors rank the test edges above the test non-edges.
///
///     auto split = advgpu::split_edges(graph);
///     auto model = advgpu::train(context, split.train);
///     const advgpu::LinkExamples test{split.test.edges, split.test.non_edges};
///     double auc = advgpu::evaluate_links(model.vectors.view(), test).auc;
ADVGPU_API LinkScores evaluate_links(MatrixView<const float> vectors, const LinkExamples& test,
                                     const LinkOptions& options = {});

struct ClusterOptions {
  /// The number of k-means runs. The one with the least squared distance is scored.
  unsigned starts = 10;
  std::uint64_t seed = 1;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  ProgressCallback progress;
};

struct ClusterScores {
  double accuracy = 0;  ///< Under the best one-to-one matching of clusters to classes.
  double nmi = 0;       ///< Mutual information over the mean of the two entropies.
  double macro_f1 = 0;
  double precision = 0;  ///< The mean over the classes.
  double ari = 0;
  double mean_distance = 0;  ///< The mean distance from a node to its centroid.
};

/// Runs k-means on the labelled nodes' vectors, unscaled, with as many clusters as there are
/// classes. A node with several labels counts under the first of them.
ADVGPU_API ClusterScores evaluate_clusters(MatrixView<const float> vectors, const Labels& labels,
                                           const ClusterOptions& options = {});

}  // namespace advgpu
