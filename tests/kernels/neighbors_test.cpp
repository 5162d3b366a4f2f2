#include "advgpu/neighbors.hpp"

#include <set>

#include "advgpu/generate.hpp"
#include "advgpu/train.hpp"
#include "tests/reference/neighbors.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

template <typename T>
std::vector<T> row_values(const Matrix<T>& matrix, std::size_t row) {
  return {matrix.row(row).begin(), matrix.row(row).end()};
}

/// Clusters of `spread` around centres of length 1, all moved by `mean` in each column.
Matrix<float> clustered_table(std::size_t rows, std::size_t dim, double spread, float mean) {
  const Matrix<float> centers = random_table(4, dim, 1);
  Matrix<float> table = random_table(rows, dim, 2, spread);
  for (std::size_t i = 0; i < rows * dim; ++i) {
    table.values()[i] += centers.values()[i % (4 * dim)] + mean;
  }
  return table;
}

class NearestNeighbors : public BackendTest {
 protected:
  /// Each rank holds a row that is as near as the reference's, to within fp32 rounding.
  static void expect_exact(const Matrix<float>& table, Metric metric, const Neighbors& found,
                           const std::vector<float>& eligible = {},
                           const Matrix<float>* query_vectors = nullptr) {
    const reference::Table rows = to_reference(table);
    const reference::Table asking = query_vectors != nullptr ? to_reference(*query_vectors) : rows;
    const bool cosine = metric == Metric::cosine;
    // Scaling rows to unit length moves each by up to 2^-23, which shows in the chord between them.
    const auto length = [&](double distance) {
      return cosine ? std::sqrt(2 * distance) : distance;
    };
    const std::size_t step = found.queries.size() * rows.size() / 100'000 + 1;
    for (std::size_t index = 0; index < found.queries.size(); index += step) {
      const NodeId query = found.queries[index];
      const NodeId own = query_vectors != nullptr ? kNoNode : query;
      const auto expected = reference::by_distance(rows, asking[query], own, cosine, eligible);
      std::set<NodeId> seen{own};
      for (std::size_t rank = 0; rank < found.nodes.columns(); ++rank) {
        const NodeId node = found.nodes.row(index)[rank];
        ASSERT_EQ(node == kNoNode, rank >= expected.size()) << "query " << query;
        if (node == kNoNode) continue;
        const double best = length(expected[rank].first);
        const double tolerance = 2e-6 * best + (cosine ? 0x1p-22 : 0);
        ASSERT_TRUE(seen.insert(node).second && (eligible.empty() || eligible[node] > 0));
        ASSERT_NEAR(length(reference::distance(asking[query], rows[node], cosine)), best, tolerance)
            << "query " << query << ", rank " << rank;
        ASSERT_NEAR(length(found.distances.row(index)[rank]), best, tolerance);
      }
    }
  }

  void check_both_metrics(const Matrix<float>& table, NeighborOptions options) {
    for (const Metric metric : {Metric::l2, Metric::cosine}) {
      SCOPED_TRACE(metric == Metric::l2 ? "l2" : "cosine");
      options.metric = metric;
      expect_exact(table, metric, neighbors(context(), table.view(), options));
    }
  }
};

ADVGPU_BACKEND_SUITE(NearestNeighbors);

TEST_P(NearestNeighbors, MatchTheReferenceAtEveryWidth) {
  for (const std::size_t dim : {1, 2, 9, 32, 33, 64, 100, 128, 129, 300, 1024}) {
    SCOPED_TRACE(dim);
    check_both_metrics(random_table(dim > 128 ? 75 : 131, dim, 1), {.k = 5});
  }
}

TEST_P(NearestNeighbors, MatchTheReferenceAtEveryCount) {
  for (const auto& [rows, k] : {std::pair{1, 1U}, {2, 3U}, {64, 64U}, {257, 1U}, {300, 64U}}) {
    SCOPED_TRACE(rows);
    check_both_metrics(random_table(rows, 12, 1), {.k = k});
  }
  const Matrix<float> large = random_table(simulated() ? 1100 : 20'000, 16, 1);
  check_both_metrics(large, {.k = 64, .queries = {{1099, 0, 7, 7}}});
  if (!simulated()) check_both_metrics(large, {.k = 5});
}

TEST_P(NearestNeighbors, MatchTheReferenceAtTheLargestK) {
  check_both_metrics(random_table(700, 12, 1), {.k = kMaxNeighbors, .queries = {{699, 0}}});
  check_both_metrics(random_table(9000, 8, 1), {.k = kMaxNeighbors, .queries = {{8999, 5}}});
  check_both_metrics(random_table(1100, 8, 1), {.k = 65, .queries = {{1099, 5, 600}}});
}

TEST_P(NearestNeighbors, MatchTheReferenceForVectorsFromOutsideTheTable) {
  for (const std::size_t dim : {3, 40, 128, 130}) {
    SCOPED_TRACE(dim);
    const Matrix<float> table = clustered_table(dim == 3 ? 600 : 70, dim, 0.3, 1);
    Matrix<float> outside = random_table(dim == 3 ? 270 : 9, dim, 7);
    std::ranges::copy(table.row(5), outside.row(5).begin());
    std::ranges::fill(outside.row(6), 0);
    std::ranges::fill(outside.row(7), -1e6F);
    for (const Metric metric : {Metric::l2, Metric::cosine}) {
      const Neighbors found = neighbors(
          context(), table.view(), {.k = 4, .metric = metric, .query_vectors = outside.view()});
      ASSERT_EQ(found.queries.size(), outside.rows());
      expect_exact(table, metric, found, {}, &outside);
      EXPECT_EQ(found.nodes.row(5)[0], 5);
      EXPECT_EQ(found.distances.row(5)[0], 0);
    }
  }
}

TEST_P(NearestNeighbors, TakeSomeResidentQueryVectorsAndListedRows) {
  const Matrix<float> table = random_table(20, 16, 1);
  const Matrix<float> outside = random_table(50, 16, 2);
  const auto rows = resident(outside.values());
  Neighbors found = neighbors(context(), table.view(),
                              {.k = 4,
                               .queries = {{49, 3, kNoNode}},
                               .among = {{19, 3, 8, 3}},
                               .query_vectors = {{rows.data(), 50, 16, 16, context().memory()}}});
  EXPECT_THAT(row_values(found.nodes, 2), Each(kNoNode));
  found.queries.pop_back();
  std::vector<float> eligible(20);
  eligible[3] = eligible[8] = eligible[19] = 1;
  expect_exact(table, Metric::cosine, found, eligible, &outside);
}

TEST_P(NearestNeighbors, LoseNothingToACommonMeanOrTightClusters) {
  for (const auto& [spread, mean] : {std::pair{1.0, 100.0F}, {1e-4, 0.0F}, {0.05, 1.0F}}) {
    SCOPED_TRACE(spread);
    check_both_metrics(clustered_table(260, 24, spread, mean), {.k = 5});
  }
}

// Random rounding errors mostly cancel. Here every one lowers the last row's product with row 0.
TEST_P(NearestNeighbors, LoseNothingWhenAllRoundingGoesOneWay) {
  Matrix<float> table(250, 32);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const float value = row < 2 ? 1.0039F : row < 248 ? 1.0078125F : 1.0038F;
    std::ranges::fill(table.row(row), row % 2 == 0 ? value : -value);
  }
  const Neighbors found = neighbors(context(), table.view(), {1, Metric::l2, {{0, 1}}});
  EXPECT_EQ(found.nodes.row(0)[0], 248);
  EXPECT_EQ(found.nodes.row(1)[0], 249);
}

TEST_P(NearestNeighbors, LoseNothingOnTrainedVectors) {
  Context cpu({.device = Device::cpu, .threads = 1});
  const Graph graph = generate_planted({.nodes = 300, .threads = 1}).graph;
  check_both_metrics(train(cpu, graph, {.dim = 32, .raw = true}).vectors, {.k = 5});
}

TEST_P(NearestNeighbors, CopeWithZeroRowsAndAnyMagnitude) {
  Matrix<float> table = random_table(140, 40, 1);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (float& value : table.row(row)) value *= std::array{0.0F, 1e-9F, 1.0F, 1e14F}[row % 4];
  }
  check_both_metrics(table, {.k = 64});
  const Neighbors found = neighbors(context(), table.view(), {3, Metric::cosine, {{0, 4}}});
  EXPECT_THAT(row_values(found.nodes, 0), ElementsAre(1, 2, 3));
  EXPECT_THAT(row_values(found.nodes, 1), ElementsAre(0, 1, 2));
  EXPECT_THAT(row_values(found.distances, 1), Each(1));

  for (float& value : table.values()) value *= 1e-25F;
  expect_exact(table, Metric::cosine, neighbors(context(), table.view()));
}

TEST_P(NearestNeighbors, BreakTiesByLowerRow) {
  const Matrix<float> copies = clustered_table(700, 20, 0, 3);
  for (const Metric metric : {Metric::l2, Metric::cosine}) {
    const Neighbors found = neighbors(context(), copies.view(), {4, metric, {{5, 699}}});
    EXPECT_THAT(row_values(found.nodes, 0), ElementsAre(1, 9, 13, 17));
    EXPECT_THAT(row_values(found.nodes, 1), ElementsAre(3, 7, 11, 15));
    EXPECT_THAT(row_values(found.distances, 1), Each(0));
  }
  Matrix<float> line(700, 1);
  for (std::size_t row = 0; row < 699; ++row) line.row(row)[0] = row % 2 == 0 ? 2 : -2;
  const Neighbors found = neighbors(context(), line.view(), {3, Metric::l2, {{699}}});
  EXPECT_THAT(row_values(found.nodes, 0), ElementsAre(0, 1, 2));
  EXPECT_THAT(row_values(found.distances, 0), Each(2));
}

TEST_P(NearestNeighbors, TakeResidentViewsAndOnlyEligibleRows) {
  const Matrix<float> table = random_table(600, 16, 1);
  std::vector<float> eligible(600);
  for (const std::size_t spacing : {250, 3}) {
    for (std::size_t row = 0; row < 600; row += spacing) eligible[row] = 0.5F;
    Neighbors found{{599, 0, 1, kNoNode}, {4, 6}, {4, 6}};
    const auto rows = resident(table.values());
    const auto queries = resident(found.queries);
    const auto allowed = resident(eligible);
    const auto nodes = resident(found.nodes.values());
    const Memory memory = context().memory();
    find_neighbors(context(),
                   {{rows.data(), 600, 16, 16, memory},
                    Metric::l2,
                    {{queries.data(), 4, 1, 1, memory}},
                    {{allowed.data(), 600, 1, 1, memory}}},
                   {nodes.data(), 4, 6, 6, memory}, found.distances.view());
    std::ranges::copy(nodes.to_host(), found.nodes.values().begin());
    EXPECT_THAT(row_values(found.nodes, 3), Each(kNoNode));
    EXPECT_THAT(row_values(found.distances, 3), Each(INFINITY));
    found.queries.pop_back();
    expect_exact(table, Metric::l2, found, eligible);
  }
}

TEST_P(NearestNeighbors, GiveTheSameBytesHoweverTheWorkIsDivided) {
  const Matrix<float> table = clustered_table(530, 8, 0.01, 1);
  const Neighbors all = neighbors(context(), table.view());
  Context other({.device = GetParam(), .threads = 1});
  Neighbors again{{}, {530, 10}, {530, 10}};
  find_neighbors(other, {table.view()}, again.nodes.view(), again.distances.view());
  EXPECT_TRUE(same_bytes(all.nodes, again.nodes) && same_bytes(all.distances, again.distances));
  const Neighbors one = neighbors(context(), table.view(), {.queries = {{400}}});
  EXPECT_EQ(row_values(one.nodes, 0), row_values(all.nodes, 400));
  EXPECT_EQ(row_values(one.distances, 0), row_values(all.distances, 400));
}

TEST_P(NearestNeighbors, RefuseBadInput) {
  Matrix<float> table = random_table(9, 3, 1);
  const auto ask = [&](const NeighborOptions& options) {
    return [&, options] { neighbors(context(), table.view(), options); };
  };
  EXPECT_THAT(ask({.k = 0}), throws<OptionError>("k must be from 1 to 1024"));
  EXPECT_THAT(ask({.k = 1025}), throws<OptionError>("k must be from 1 to 1024"));
  EXPECT_THAT(ask({.queries = {{1, 9}}}), throws<InputError>("row 1 of queries"));
  EXPECT_THAT(ask({.among = {{9}}}), throws<InputError>("no row 9"));
  Matrix<float> outside = random_table(2, 3, 1);
  EXPECT_THAT(ask({.queries = {{2}}, .query_vectors = outside.view()}),
              throws<InputError>("row 0 of queries"));
  EXPECT_THAT(ask({.query_vectors = {{outside.values().data(), 3, 2}}}),
              throws<InputError>("have 2 columns"));
  outside.row(1)[0] = NAN;
  EXPECT_THAT(ask({.query_vectors = outside.view()}), throws<InputError>("row 1 of query_vectors"));
  EXPECT_EQ(neighbors(context(), table.view(), {.queries = std::vector<NodeId>()}).nodes.rows(), 0);
  for (const float value : {NAN, INFINITY, -1e16F}) {
    table.row(7)[2] = value;
    EXPECT_THAT(ask({}), throws<InputError>("row 7 of vectors"));
  }
}

}  // namespace
}  // namespace advgpu::test
