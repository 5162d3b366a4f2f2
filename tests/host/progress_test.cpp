// The progress callbacks of the evaluations and of the neighbour search.
#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "advgpu/errors.hpp"
#include "advgpu/evaluate.hpp"
#include "advgpu/neighbors.hpp"
#include "host/src/work_meter.hpp"
#include "kernels/math/random.hpp"

namespace advgpu {
namespace {

Matrix<float> uniform_rows(std::size_t rows, std::size_t columns) {
  Matrix<float> table(rows, columns);
  kernels::RandomStream random({}, 0);
  for (float& value : table.values()) value = float(random.unit() - 0.5);
  return table;
}

/// Holds `result(progress)` to what ProgressCallback promises, and returns the fractions it gave.
template <typename Result>
std::vector<double> expect_progress(const Result& result) {
  std::vector<double> heard;
  const auto listen = [&, caller = std::this_thread::get_id()](double fraction) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    heard.push_back(fraction);
    return true;
  };
  EXPECT_EQ(result(listen), result(nullptr));
  EXPECT_EQ(heard.at(0), 0);
  EXPECT_EQ(heard.back(), 1);
  EXPECT_TRUE(std::ranges::is_sorted(heard));
  EXPECT_THROW(result([](double) { return false; }), Cancelled);
  return heard;
}

TEST(ProgressCallbacks, EachEvaluationCountsAllItsWorkAndKeepsItsResult) {
  const Matrix<float> vectors = uniform_rows(600, 8);
  Labels labels{{}, Names::numbered(4)};  // No node has the last class.
  std::vector<Edge> edges;
  std::vector<Edge> others;
  for (NodeId node = 0; node < 600; ++node) {
    labels.classes.push_back({node % 3});
    edges.push_back({node, (node + 1) % 600});
    others.push_back({node, (node + 7) % 600});
  }
  expect_progress([&](const ProgressCallback& progress) {
    const ClassifyOptions options{.ratios = {0.1, 0.5}, .progress = progress};
    return evaluate_classes(vectors.view(), labels, options).back().micro_f1.mean;
  });
  expect_progress([&](const ProgressCallback& progress) {
    return evaluate_clusters(vectors.view(), labels, {.progress = progress}).mean_distance;
  });
  const LinkExamples test{edges, others};
  for (const std::optional<LinkExamples>& fit : {std::optional(test), {}}) {
    expect_progress([&](const ProgressCallback& progress) {
      return evaluate_links(vectors.view(), test, {.fit = fit, .progress = progress}).auc;
    });
  }
}

TEST(ProgressCallbacks, ASearchInPiecesFindsTheSameNeighbours) {
  Context context({.device = Device::cpu, .threads = 1});
  // Eligible rows are few, so the search is quick although the table is large enough for pieces.
  const Matrix<float> vectors = uniform_rows(20'000, 128);
  Matrix<float> eligible(vectors.rows(), 1);
  std::ranges::fill(eligible.values().first(50), 1.0F);
  const std::vector<double> heard = expect_progress([&](const ProgressCallback& progress) {
    std::vector<NodeId> nodes(2 * vectors.rows());
    std::vector<float> distances(nodes.size());
    find_neighbors(context,
                   {.vectors = vectors.view(), .eligible = eligible.view(), .progress = progress},
                   {nodes.data(), vectors.rows(), 2}, {distances.data(), vectors.rows(), 2});
    return std::pair(nodes, distances);
  });
  EXPECT_GT(heard.size(), 2);
  EXPECT_THROW(neighbors(context, vectors.view(), {.progress = [](double) { return false; }}),
               Cancelled);
}

TEST(ProgressCallbacks, WorkThatIsUnderWayIsHeardAndCanBeStopped) {
  const auto stop_at_a_quarter = [](const auto& stop) {
    WorkMeter meter(200);
    meter.watch([&](double fraction) { return fraction != 0.25 || stop(); },
                [&]() -> int {
                  TaskMeter task(meter, 100);
                  task.reach(0.5);
                  for (;; std::this_thread::yield()) task.reach(0.1);
                });
  };
  EXPECT_THROW(stop_at_a_quarter([] { return false; }), Cancelled);
  EXPECT_THROW(stop_at_a_quarter([]() -> bool { throw std::domain_error(""); }), std::domain_error);
}

}  // namespace
}  // namespace advgpu
