#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>

#include "advgpu/errors.hpp"
#include "advgpu/evaluate.hpp"
#include "host/src/eval/points.hpp"
#include "host/src/eval/svm.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/threads.hpp"

namespace advgpu {
namespace {

void check_link_examples(const LinkExamples& examples, std::size_t nodes, std::string_view use) {
  if (examples.edges.empty() || examples.non_edges.empty()) {
    throw InputError(fmt::format("it takes both edges and non-edges to {} on", use));
  }
  for (const std::span<const Edge> pairs : {examples.edges, examples.non_edges}) {
    for (const auto [source, target] : pairs) {
      if (std::max(source, target) < nodes) continue;
      throw InputError(
          fmt::format("the pair ({}, {}) lies outside the {} vectors", source, target, nodes));
    }
  }
}

/// The weights of the Hadamard product's entries. The intercept changes no ranking, so it is cut.
Eigen::VectorXd fit_link_weights(const Points& points, const LinkExamples& examples) {
  // An edge list keeps a node that has no edges by a self-loop, which is no example of a link.
  std::vector<Edge> pairs;
  const auto append = [&](std::span<const Edge> list) {
    const auto is_link = [](Edge pair) { return pair.source != pair.target; };
    std::ranges::copy_if(list, std::back_inserter(pairs), is_link);
    return pairs.size();
  };
  const std::size_t edges = append(examples.edges);
  append(examples.non_edges);
  check_link_examples({std::span(pairs).first(edges), std::span(pairs).subspan(edges)},
                      points.cols(), "fit");

  Eigen::ArrayXd signs = Eigen::ArrayXd::Constant(std::ssize(pairs), -1);
  signs.head(edges) = 1;
  const auto hadamard = [&](Eigen::Index i) {
    return points.col(pairs[i].source).cwiseProduct(points.col(pairs[i].target));
  };
  return SvmSolver(hadamard, std::move(signs), true).solve().head(points.rows()).cast<double>();
}

/// Each pair's weighted dot product, from the highest down.
std::vector<double> ranked_pair_scores(const Points& points, const Eigen::VectorXd& weights,
                                       std::span<const Edge> pairs, unsigned threads) {
  std::vector<double> scores(pairs.size());
  constexpr std::size_t kTaskPairs = 4096;
  const std::size_t tasks = (pairs.size() + kTaskPairs - 1) / kTaskPairs;
  parallel_tasks(tasks, resolve_threads(threads), [&](std::size_t task) {
    const std::size_t end = std::min(pairs.size(), (task + 1) * kTaskPairs);
    for (std::size_t i = task * kTaskPairs; i < end; ++i) {
      const auto [source, target] = pairs[i];
      scores[i] = weights.dot(
          points.col(source).cast<double>().cwiseProduct(points.col(target).cast<double>()));
    }
  });
  std::ranges::sort(scores, std::greater());
  return scores;
}

LinkScores score_ranking(const std::vector<double>& edges, const std::vector<double>& non_edges) {
  const auto count_from = [](const std::vector<double>& scores, auto end) {
    return static_cast<double>(end - scores.begin());
  };
  double losses = 0;
  double precisions = 0;
  for (const double score : edges) {
    const auto [first_tied, below] = std::ranges::equal_range(non_edges, score, std::greater());
    const double misses = count_from(non_edges, below);
    const double hits = count_from(edges, std::ranges::upper_bound(edges, score, std::greater()));
    losses += (count_from(non_edges, first_tied) + misses) / 2;
    precisions += hits / (hits + misses);
  }
  const auto positives = static_cast<double>(edges.size());
  return {.auc = 100 * (1 - losses / positives / static_cast<double>(non_edges.size())),
          .average_precision = 100 * precisions / positives};
}

}  // namespace

LinkScores evaluate_links(MatrixView<const float> vectors, const LinkExamples& test,
                          const LinkOptions& options) {
  check_vectors_to_evaluate(vectors);
  check_link_examples(test, vectors.rows, "test");
  std::vector<NodeId> nodes(vectors.rows);
  std::iota(nodes.begin(), nodes.end(), 0);
  const Points points = gather_points(vectors, nodes, options.fit.has_value());
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(points.rows());
  if (options.fit) weights = fit_link_weights(points, *options.fit);
  return score_ranking(ranked_pair_scores(points, weights, test.edges, options.threads),
                       ranked_pair_scores(points, weights, test.non_edges, options.threads));
}

}  // namespace advgpu
