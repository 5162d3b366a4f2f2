#include <algorithm>
#include <cmath>
#include <map>

#include "advgpu/errors.hpp"
#include "advgpu/evaluate.hpp"
#include "host/src/checks.hpp"
#include "host/src/eval/class_tally.hpp"
#include "host/src/eval/kmeans.hpp"
#include "host/src/eval/points.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {
namespace {

/// Each node's first class, renumbered from 0 without gaps.
std::vector<std::uint32_t> first_classes(const Labels& labels, std::span<const NodeId> nodes) {
  std::map<std::uint32_t, std::uint32_t> numbers;
  std::vector<std::uint32_t> classes;
  for (const NodeId node : nodes) {
    const auto next = static_cast<std::uint32_t>(numbers.size());
    classes.push_back(numbers.try_emplace(labels.classes[node].front(), next).first->second);
  }
  if (numbers.size() < 2) throw InputError("every labelled node has the same first class");
  return classes;
}

Clustering tightest_clustering(const Points& points, Eigen::Index clusters,
                               const ClusterOptions& options) {
  constexpr std::uint64_t kUnitsOfARun = 1000;
  const int threads = resolve_threads(options.threads);
  WorkMeter meter(options.starts * kUnitsOfARun);
  std::vector<Clustering> runs = meter.watch(options.progress, [&] {
    std::vector<Clustering> found(options.starts);
    parallel_tasks(found.size(), threads, [&](std::size_t run) {
      TaskMeter task(meter, kUnitsOfARun);
      found[run] =
          run_kmeans(points, clusters, {{options.seed, kernels::Purpose::evaluate, 1}, run}, task);
    });
    return found;
  });
  const auto spread = [](const Clustering& run) { return run.squared_distance.sum(); };
  Clustering& best = *std::ranges::min_element(runs, {}, spread);
  if (!std::isfinite(spread(best))) throw InputError("the vectors are too large to cluster");
  return std::move(best);
}

/// For each column of a square matrix, its row in the one-to-one matching of the largest sum. In
/// the Hungarian method, each row in turn joins the matching along a shortest augmenting path.
std::vector<Eigen::Index> best_assignment(const Eigen::MatrixXd& profit) {
  using Eigen::Index;
  constexpr Index kFree = -1;
  const Index size = profit.rows();
  std::vector<Index> row_of(size, kFree);
  // A matched row always holds the column that gives it the most profit less price.
  Eigen::VectorXd price = Eigen::VectorXd::Zero(size);

  for (Index newcomer = 0; newcomer < size; ++newcomer) {
    Eigen::VectorXd distance = price - profit.row(newcomer).transpose();
    std::vector<Index> previous(size, kFree);
    std::vector<bool> settled(size);
    Index column = kFree;
    while (true) {
      column = kFree;
      for (Index c = 0; c < size; ++c) {
        if (!settled[c] && (column == kFree || distance[c] < distance[column])) column = c;
      }
      const Index row = row_of[column];
      if (row == kFree) break;
      settled[column] = true;
      const double surplus = profit(row, column) - price[column];
      for (Index c = 0; c < size; ++c) {
        const double through = distance[column] + surplus - (profit(row, c) - price[c]);
        if (settled[c] || through >= distance[c]) continue;
        distance[c] = through;
        previous[c] = column;
      }
    }
    for (Index c = 0; c < size; ++c) {
      if (settled[c]) price[c] += distance[column] - distance[c];
    }
    for (; previous[column] != kFree; column = previous[column]) {
      row_of[column] = row_of[previous[column]];
    }
    row_of[column] = newcomer;
  }
  return row_of;
}

double entropy_of_counts(const Eigen::ArrayXXd& counts) {
  const double total = counts.sum();
  return std::log(total) - (counts * counts.max(1).log()).sum() / total;
}

double normalised_mutual_information(const Eigen::ArrayXXd& table) {
  const double apart =
      entropy_of_counts(table.rowwise().sum()) + entropy_of_counts(table.colwise().sum());
  return std::max(0.0, 2 * (apart - entropy_of_counts(table)) / apart);
}

double adjusted_rand_index(const Eigen::ArrayXXd& table) {
  const auto pairs = [](const Eigen::ArrayXXd& counts) { return (counts * (counts - 1)).sum(); };
  const double in_class = pairs(table.rowwise().sum());
  const double in_cluster = pairs(table.colwise().sum());
  const double expected = in_class * in_cluster / (table.sum() * (table.sum() - 1));
  const double most = (in_class + in_cluster) / 2;
  return most == 0 ? 1 : (pairs(table) - expected) / (most - expected);
}

}  // namespace

ClusterScores evaluate_clusters(MatrixView<const float> vectors, const Labels& labels,
                                const ClusterOptions& options) {
  require_range("starts", options.starts, 1U, 1000U);
  check_vectors_to_evaluate(vectors);
  const std::vector<NodeId> nodes = labelled_nodes(labels, vectors.rows);
  const std::vector<std::uint32_t> truth = first_classes(labels, nodes);
  const Eigen::Index classes = Eigen::Index{std::ranges::max(truth)} + 1;
  const Clustering found =
      tightest_clustering(gather_points(vectors, nodes, false), classes, options);

  Eigen::MatrixXd table = Eigen::MatrixXd::Zero(classes, classes);
  for (std::size_t i = 0; i < truth.size(); ++i) ++table(truth[i], found.cluster[i]);
  const std::vector<Eigen::Index> class_of = best_assignment(table);
  ClassTally tally(classes);
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const auto predicted = static_cast<std::uint32_t>(class_of[found.cluster[i]]);
    tally.add({&truth[i], 1}, {&predicted, 1});
  }
  return {.accuracy = tally.micro_f1(),
          .nmi = 100 * normalised_mutual_information(table),
          .macro_f1 = tally.macro_f1(),
          .precision = tally.macro_precision(),
          .ari = 100 * adjusted_rand_index(table),
          .mean_distance = found.squared_distance.sqrt().mean()};
}

}  // namespace advgpu
