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
#include "host/src/system/threads.hpp"
#include "host/src/work_meter.hpp"

namespace advgpu {
namespace {

bool has_unknown_node(Edge pair) { return pair.source == kNoNode || pair.target == kNoNode; }

void check_link_examples(const LinkExamples& examples, std::size_t nodes, std::string_view use) {
  if (examples.edges.empty() || examples.non_edges.empty()) {
    throw InputError(fmt::format("it takes both edges and non-edges to {} on", use));
  }
  const auto fits = [&](NodeId node) { return node < nodes || node == kNoNode; };
  for (const std::span<const Edge> pairs : {examples.edges, examples.non_edges}) {
    for (const auto [source, target] : pairs) {
      if (fits(source) && fits(target)) continue;
      throw InputError(
          fmt::format("the pair ({}, {}) lies outside the {} vectors", source, target, nodes));
    }
  }
}

struct HadamardProducts {
  const Points& points;
  std::span<const Edge> pairs;

  auto operator()(Eigen::Index i) const {
    return points.col(pairs[i].source).cwiseProduct(points.col(pairs[i].target));
  }
  void prefetch(Eigen::Index i) const {
    prefetch_point(points, pairs[i].source);
    prefetch_point(points, pairs[i].target);
  }
};

/// The weights of the Hadamard product's entries. The intercept changes no ranking, so it is cut.
Eigen::VectorXd fit_link_weights(const Points& points, const LinkExamples& examples, int threads,
                                 TaskMeter& meter) {
  // An edge list writes a node without edges as a self-loop, which is not an example of a link.
  std::vector<Edge> pairs;
  const auto append = [&](std::span<const Edge> list) {
    const auto is_link = [](Edge pair) {
      return pair.source != pair.target && !has_unknown_node(pair);
    };
    const std::ptrdiff_t first = std::ssize(pairs);
    std::ranges::copy_if(list, std::back_inserter(pairs), is_link);
    // The fit waits for memory, and in this order most sources are in the cache already.
    std::ranges::stable_sort(pairs.begin() + first, pairs.end(), {}, &Edge::source);
    return pairs.size();
  };
  const std::size_t edges = append(examples.edges);
  append(examples.non_edges);
  check_link_examples({std::span(pairs).first(edges), std::span(pairs).subspan(edges)},
                      points.cols(), "fit");

  Eigen::ArrayXd signs = Eigen::ArrayXd::Constant(std::ssize(pairs), -1);
  signs.head(edges) = 1;
  return SvmSolver(HadamardProducts{points, pairs}, std::move(signs), true, threads, meter)
      .solve()
      .head(points.rows())
      .cast<double>();
}

/// The scores of a list of pairs, from the highest down.
struct RankedPairs {
  std::vector<double> scores;
  std::size_t without_vector = 0;

  /// A pair without a vector scores 0, so it does not matter which of the zeros are dropped.
  void drop_those_without_vector() {
    const auto zeros = std::ranges::lower_bound(scores, 0.0, std::greater());
    scores.erase(zeros, zeros + static_cast<std::ptrdiff_t>(without_vector));
  }
};

/// Scores pairs by their weighted dot products. Adds two units a pair to the meter.
RankedPairs rank_pairs(const Points& points, const std::vector<bool>& has_vector,
                       const Eigen::VectorXd& weights, std::span<const Edge> pairs, int threads,
                       WorkMeter& meter) {
  std::vector<double> scores(pairs.size());
  constexpr std::size_t kTaskPairs = 4096;
  parallel_tasks((pairs.size() + kTaskPairs - 1) / kTaskPairs, threads, [&](std::size_t task) {
    const std::size_t begin = task * kTaskPairs;
    const std::size_t end = std::min(pairs.size(), begin + kTaskPairs);
    meter.add(end - begin);
    for (std::size_t i = begin; i < end; ++i) {
      if (has_unknown_node(pairs[i])) continue;
      const auto [source, target] = pairs[i];
      scores[i] = weights.dot(
          points.col(source).cast<double>().cwiseProduct(points.col(target).cast<double>()));
    }
  });
  std::ranges::sort(scores, std::greater());
  meter.add(pairs.size());
  const auto lacks = [&](Edge pair) {
    return has_unknown_node(pair) || !has_vector[pair.source] || !has_vector[pair.target];
  };
  return {std::move(scores), static_cast<std::size_t>(std::ranges::count_if(pairs, lacks))};
}

LinkScores score_ranking(const std::vector<double>& edges, const std::vector<double>& non_edges) {
  std::size_t above = 0;   // Non-edges with a higher score.
  std::size_t misses = 0;  // Non-edges with at least this score.
  std::size_t hits = 0;    // Edges with at least this score.
  double losses = 0;
  double precisions = 0;
  for (const double score : edges) {
    while (above < non_edges.size() && non_edges[above] > score) ++above;
    while (misses < non_edges.size() && non_edges[misses] >= score) ++misses;
    while (hits < edges.size() && edges[hits] >= score) ++hits;
    losses += static_cast<double>(above + misses) / 2;
    precisions += static_cast<double>(hits) / static_cast<double>(hits + misses);
  }
  const auto positives = static_cast<double>(edges.size());
  return {.auc = 100 * (1 - losses / positives / static_cast<double>(non_edges.size())),
          .average_precision = 100 * precisions / positives};
}

LinkScores score_with_and_without_vectors(RankedPairs edges, RankedPairs non_edges) {
  LinkScores scores = score_ranking(edges.scores, non_edges.scores);
  scores.edges_without_vector = edges.without_vector;
  scores.non_edges_without_vector = non_edges.without_vector;
  edges.drop_those_without_vector();
  non_edges.drop_those_without_vector();
  if (edges.scores.empty() || non_edges.scores.empty()) return scores;
  const LinkScores others = score_ranking(edges.scores, non_edges.scores);
  scores.auc_with_vectors = others.auc;
  scores.average_precision_with_vectors = others.average_precision;
  return scores;
}

}  // namespace

LinkScores evaluate_links(MatrixView<const float> vectors, const LinkExamples& test,
                          const LinkOptions& options) {
  check_vectors_to_evaluate(vectors);
  check_link_examples(test, vectors.rows, "test");
  std::vector<NodeId> nodes(vectors.rows);
  std::iota(nodes.begin(), nodes.end(), 0);
  const Points points = gather_points(vectors, nodes, options.fit.has_value());
  std::vector<bool> has_vector(vectors.rows);
  for (const NodeId node : nodes) has_vector[node] = (points.col(node).array() != 0).any();

  // A fit reads each of its pairs some dozens of times.
  constexpr std::uint64_t kUnitsOfAFittedPair = 32;
  const LinkExamples fitted = options.fit.value_or(LinkExamples());
  const std::uint64_t fit_units =
      kUnitsOfAFittedPair * (fitted.edges.size() + fitted.non_edges.size());
  WorkMeter meter(fit_units + 2 * (test.edges.size() + test.non_edges.size()));
  const int threads = resolve_threads(options.threads);
  return meter.watch(options.progress, [&] {
    TaskMeter fit(meter, fit_units);
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(points.rows());
    if (options.fit) weights = fit_link_weights(points, fitted, threads, fit);
    fit.reach(1);
    return score_with_and_without_vectors(
        rank_pairs(points, has_vector, weights, test.edges, threads, meter),
        rank_pairs(points, has_vector, weights, test.non_edges, threads, meter));
  });
}

}  // namespace advgpu
