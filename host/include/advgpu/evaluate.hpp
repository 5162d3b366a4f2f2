// Scores vectors on classes, links and clusters. docs/evaluation.md has the protocols.
//
// Vectors lie in host memory and are finite, and row i belongs to node i. Scores are percentages,
// and are the same at any thread count. Input that cannot be scored is an InputError.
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
  bool paper = false;                  ///< As in Dai et al.: raw rows, and no intercept.
  std::optional<unsigned> repeats;     ///< Random splits for each ratio: 5, or 10 with `paper`.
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

/// Fits a linear SVM for each class to some labelled nodes, and gives each other node with k labels
/// its top k classes. Returns one result for each ratio, which does not depend on the other ratios.
ADVGPU_API std::vector<ClassScores> evaluate_classes(MatrixView<const float> vectors,
                                                     const Labels& labels,
                                                     const ClassifyOptions& options = {});

/// Borrowed lists of pairs.
struct LinkExamples {
  std::span<const Edge> edges;
  std::span<const Edge> non_edges;
};

struct LinkOptions {
  /// Without it a pair's score is its dot product. With it, a linear SVM is fitted to these pairs'
  /// Hadamard products of unit rows. Self-loops and pairs with kNoNode are left out.
  std::optional<LinkExamples> fit;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  ProgressCallback progress;
};

/// A row of zeros, which training gives a node without edges, is no vector, and kNoNode has none.
/// A pair that touches such a node scores 0, whether it is an edge or not.
struct LinkScores {
  double auc = 0;                ///< A tie between an edge and a non-edge counts half.
  double average_precision = 0;  ///< Tied pairs share one threshold.
  std::size_t edges_without_vector = 0;
  std::size_t non_edges_without_vector = 0;
  /// The scores of the other pairs alone. They are unset if no edge or no non-edge is left.
  std::optional<double> auc_with_vectors;
  std::optional<double> average_precision_with_vectors;
};

ADVGPU_API LinkScores evaluate_links(MatrixView<const float> vectors, const LinkExamples& test,
                                     const LinkOptions& options = {});

struct ClusterOptions {
  unsigned starts = 10;  ///< The run with the least squared distance is scored.
  std::uint64_t seed = 1;
  unsigned threads = 0;  ///< 0 for all the processors that this process may use.
  ProgressCallback progress;
};

struct ClusterScores {
  double accuracy = 0;  ///< With clusters and classes matched one to one, as well as can be.
  double nmi = 0;       ///< Mutual information over the mean of the two entropies.
  double macro_f1 = 0;
  double precision = 0;  ///< The mean over the classes.
  double ari = 0;
  double mean_distance = 0;  ///< From a node to its centroid, in the vectors' units.
};

/// Runs k-means on the labelled nodes' raw rows, with as many clusters as classes. A node with
/// several labels counts under its first.
ADVGPU_API ClusterScores evaluate_clusters(MatrixView<const float> vectors, const Labels& labels,
                                           const ClusterOptions& options = {});

}  // namespace advgpu
