#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "advgpu/errors.hpp"
#include "advgpu/evaluate.hpp"
#include "host/src/checks.hpp"
#include "host/src/eval/class_tally.hpp"
#include "host/src/eval/points.hpp"
#include "host/src/eval/svm.hpp"
#include "host/src/graph/parallel_tasks.hpp"
#include "host/src/shuffle.hpp"
#include "host/src/system/threads.hpp"
#include "host/src/work_meter.hpp"

namespace advgpu {
namespace {

/// Progress is counted in products of a point with a class's weights. A fit takes about this many
/// for each point.
constexpr std::uint64_t kProductsOfAFit = 64;

/// The labelled nodes, numbered from 0.
struct LabelledPoints {
  Points points;
  std::vector<std::span<const std::uint32_t>> classes;
};

/// One split, and the classifiers fitted to it.
struct ClassTrial {
  std::span<const std::uint32_t> train;
  std::span<const std::uint32_t> test;
  Eigen::MatrixXf weights;  ///< A column for each class, which ends with its intercept.
  std::vector<std::vector<std::uint32_t>> members;  ///< Of each class, as places in `train`.
};

ClassTrial make_trial(const LabelledPoints& data, std::span<const std::uint32_t> order,
                      std::size_t train_count, std::size_t classes) {
  ClassTrial trial{order.first(train_count), order.subspan(train_count),
                   Eigen::MatrixXf(data.points.rows() + 1, classes),
                   std::vector<std::vector<std::uint32_t>>(classes)};
  for (std::uint32_t place = 0; place < train_count; ++place) {
    for (const std::uint32_t c : data.classes[order[place]]) trial.members[c].push_back(place);
  }
  return trial;
}

struct ChosenPoints {
  const Points& points;
  std::span<const std::uint32_t> chosen;

  auto operator()(Eigen::Index i) const { return points.col(chosen[i]); }
  void prefetch(Eigen::Index i) const { prefetch_point(points, chosen[i]); }
};

Eigen::VectorXf fit_class(const LabelledPoints& data, const ClassTrial& trial, std::uint32_t wanted,
                          bool intercept, TaskMeter& meter) {
  if (trial.members[wanted].empty()) {  // A class that was never seen ranks last.
    Eigen::VectorXf never = Eigen::VectorXf::Zero(data.points.rows() + 1);
    never[data.points.rows()] = -std::numeric_limits<float>::infinity();
    return never;
  }
  Eigen::ArrayXd signs = Eigen::ArrayXd::Constant(std::ssize(trial.train), -1);
  for (const std::uint32_t place : trial.members[wanted]) signs[place] = 1;
  return SvmSolver(ChosenPoints{data.points, trial.train}, std::move(signs), intercept, 1, meter)
      .solve();
}

ClassTally test_classifiers(const LabelledPoints& data, const ClassTrial& trial, WorkMeter& meter) {
  constexpr std::size_t kBlockPoints = 256;
  const Eigen::Index dim = data.points.rows();
  const Eigen::VectorXf intercepts = trial.weights.row(dim);
  ClassTally tally(trial.weights.cols());
  std::vector<std::uint32_t> ranking(trial.weights.cols());
  std::iota(ranking.begin(), ranking.end(), 0);
  TaskMeter task(meter, trial.test.size() * ranking.size());
  Eigen::MatrixXf margins;
  for (std::size_t first = 0; first < trial.test.size(); first += kBlockPoints) {
    task.reach(double(first) / double(trial.test.size()));
    const auto block = trial.test.subspan(first, std::min(kBlockPoints, trial.test.size() - first));
    const Points points = data.points(Eigen::all, block);
    margins.noalias() = trial.weights.topRows(dim).transpose() * points;
    margins.colwise() += intercepts;
    if (margins.hasNaN()) throw InputError("the vectors are too large to classify");
    for (Eigen::Index i = 0; i < margins.cols(); ++i) {
      const float* const margin = margins.col(i).data();
      const std::span truth = data.classes[block[i]];
      std::ranges::partial_sort(ranking, ranking.begin() + std::ssize(truth), {},
                                [&](std::uint32_t c) { return std::pair(-margin[c], c); });
      tally.add(truth, std::span(ranking).first(truth.size()));
    }
  }
  task.reach(1);
  return tally;
}

Estimate estimate_from(const Eigen::ArrayXd& samples) {
  const double mean = samples.mean();
  const auto freedom = static_cast<double>(std::max<Eigen::Index>(1, samples.size() - 1));
  return {mean, std::sqrt((samples - mean).square().sum() / freedom)};
}

std::size_t training_count(double ratio, std::size_t labelled) {
  require_range("a ratio", ratio, 0.0, 1.0);
  const auto count = static_cast<std::size_t>(ratio * static_cast<double>(labelled));
  if (count == 0 || count == labelled) {
    throw OptionError(fmt::format("a ratio of {} leaves none of the {} labelled nodes to {} on",
                                  ratio, labelled, count == 0 ? "train" : "test"));
  }
  return count;
}

}  // namespace

std::vector<ClassScores> evaluate_classes(MatrixView<const float> vectors, const Labels& labels,
                                          const ClassifyOptions& options) {
  const unsigned repeats = options.repeats.value_or(options.paper ? 10 : 5);
  require_range("repeats", repeats, 1U, 1000U);
  check_vectors_to_evaluate(vectors);
  const std::vector<NodeId> nodes = labelled_nodes(labels, vectors.rows);
  std::vector<std::size_t> counts;
  counts.reserve(options.ratios.size());
  for (const double ratio : options.ratios) counts.push_back(training_count(ratio, nodes.size()));

  LabelledPoints data{gather_points(vectors, nodes, !options.paper), {}};
  for (const NodeId node : nodes) data.classes.emplace_back(labels.classes[node]);
  const int threads = resolve_threads(options.threads);
  std::vector<std::vector<std::uint32_t>> orders(repeats);
  parallel_tasks(repeats, threads, [&](std::size_t repeat) {
    orders[repeat] =
        shuffled_indices(nodes.size(), {{options.seed, kernels::Purpose::evaluate}, repeat});
  });

  const std::size_t classes = labels.class_names.size();
  std::uint64_t products = 0;
  for (const std::size_t count : counts) products += count * kProductsOfAFit + nodes.size() - count;
  WorkMeter meter(products * repeats * classes);
  const auto score_ratio = [&](double ratio, std::size_t count) -> ClassScores {
    std::vector<ClassTrial> trials;
    trials.reserve(repeats);
    for (const std::span<const std::uint32_t> order : orders) {
      trials.push_back(make_trial(data, order, count, classes));
    }
    parallel_tasks(repeats * classes, threads, [&](std::size_t task) {
      ClassTrial& trial = trials[task / classes];
      const auto c = static_cast<std::uint32_t>(task % classes);
      TaskMeter fit(meter, count * kProductsOfAFit);
      trial.weights.col(c) = fit_class(data, trial, c, !options.paper, fit);
      fit.reach(1);
    });
    Eigen::ArrayXd micro(repeats);
    Eigen::ArrayXd macro(repeats);
    parallel_tasks(repeats, threads, [&](std::size_t repeat) {
      const ClassTally tally = test_classifiers(data, trials[repeat], meter);
      micro[Eigen::Index(repeat)] = tally.micro_f1();
      macro[Eigen::Index(repeat)] = tally.macro_f1();
    });
    return {ratio, repeats, estimate_from(micro), estimate_from(macro)};
  };
  return meter.watch(options.progress, [&] {
    std::vector<ClassScores> results(counts.size());
    std::ranges::transform(options.ratios, counts, results.begin(), score_ratio);
    return results;
  });
}

}  // namespace advgpu
