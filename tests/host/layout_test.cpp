#include "advgpu/layout.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <valarray>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/report.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

constexpr std::size_t kBlobs = 20;

/// Row r is of blob r % kBlobs. Each blob is a flat sheet at its own place and slant, so that a map
/// can keep both the blobs and the order within them, and no projection can.
Matrix<float> slanted_blobs(std::size_t rows) {
  constexpr std::size_t kDim = 24;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  Matrix<float> frames(3 * kBlobs, kDim);
  for (float& value : frames.values()) value = normal(random);
  Matrix<float> vectors(rows, kDim);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float amount = axis == 0 ? 1 : normal(random) / 3;
      const auto direction = frames.row(3 * (row % kBlobs) + axis);
      for (std::size_t i = 0; i < kDim; ++i) vectors.row(row)[i] += amount * direction[i];
    }
  }
  return vectors;
}

/// By power iteration and deflation.
Matrix<float> two_principal_components(const Matrix<float>& vectors) {
  using Vector = std::valarray<float>;
  std::vector<Vector> rows;
  Vector mean(vectors.columns());
  for (std::size_t row = 0; row < vectors.rows(); ++row) {
    mean += rows.emplace_back(vectors.row(row).data(), vectors.columns());
  }
  for (Vector& row : rows) row -= mean / static_cast<float>(rows.size());
  Matrix<float> points(rows.size(), 2);
  for (std::size_t component = 0; component < 2; ++component) {
    Vector axis = rows[0];
    for (int step = 0; step < 100; ++step) {
      Vector next(axis.size());
      for (const Vector& row : rows) next += (row * axis).sum() * row;
      axis = next / std::sqrt((next * next).sum());
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      points.row(row)[component] = (rows[row] * axis).sum();
      rows[row] -= points.row(row)[component] * axis;
    }
  }
  return points;
}

class LayoutTest : public ::testing::Test {
 public:
  struct Quality {
    double recall = 0;     ///< Of the vectors' 10 nearest, among the points' 10 nearest.
    double same_blob = 0;  ///< Of the points' 10 nearest.
  };

  Quality quality(const Matrix<float>& vectors, const Matrix<float>& points) {
    const Neighbors truth = neighbors(context, vectors.view());
    const Neighbors shown = neighbors(context, points.view(), {.metric = Metric::l2});
    const double share = 1.0 / static_cast<double>(shown.nodes.values().size());
    Quality found;
    for (std::size_t row = 0; row < vectors.rows(); ++row) {
      for (const NodeId other : shown.nodes.row(row)) {
        if (std::ranges::count(truth.nodes.row(row), other) != 0) found.recall += share;
        if (other % kBlobs == row % kBlobs) found.same_blob += share;
      }
    }
    return found;
  }

  Context context{{.device = Device::cpu, .threads = 1}};
};

TEST_F(LayoutTest, KeepsNeighboursFarBetterThanPca) {
  const Matrix<float> vectors = slanted_blobs(1000);
  const Quality ours = quality(vectors, layout(context, vectors.view()).points);
  const Quality pca = quality(vectors, two_principal_components(vectors));
  EXPECT_GT(ours.recall, 0.75);
  EXPECT_GT(ours.recall, pca.recall + 0.2);
  EXPECT_GT(ours.same_blob, 0.98);
  EXPECT_GT(ours.same_blob, pca.same_blob + 0.2);
}

TEST_F(LayoutTest, OnlyTheSeedChangesTheBytes) {
  const Matrix<float> vectors = slanted_blobs(1200);
  const auto all_points = [&](unsigned threads, std::uint64_t seed) {
    Context own({.device = Device::cpu, .threads = threads});
    const Layout map = layout(own, vectors.view(), {.max_nodes = 1100, .seed = seed});
    const Matrix<float> points = coordinates(own, vectors.view(), map);
    return std::vector(points.values().begin(), points.values().end());
  };
  const std::vector<float> first = all_points(1, 1);
  EXPECT_EQ(all_points(3, 1), first);
  EXPECT_NE(all_points(1, 2), first);
}

TEST_F(LayoutTest, ASampleHoldsTheKeptNodesAndPlacesTheRest) {
  const Matrix<float> vectors = slanted_blobs(1500);
  const Layout map = layout(context, vectors.view(), {.max_nodes = 600, .keep = {1499, 7, 8, 7}});
  EXPECT_EQ(map.total_nodes, 1500);
  ASSERT_EQ(map.nodes.size(), 600);
  EXPECT_THAT(map.nodes, ::testing::IsSupersetOf({7, 8, 1499}));
  EXPECT_NEAR(map.nodes[300], 750, 100);
  const Matrix<float> points = coordinates(context, vectors.view(), map);
  for (std::size_t place = 0; place < map.nodes.size(); ++place) {
    ASSERT_TRUE(std::ranges::equal(points.row(map.nodes[place]), map.points.row(place)));
    ASSERT_TRUE(std::ranges::binary_search(map.nodes, map.neighbors.row(place)[0]));
  }
  EXPECT_GT(quality(vectors, points).same_blob, 0.95);
  EXPECT_THAT(layout(context, vectors.view(), {.max_nodes = 1, .keep = {5, 3}}).nodes,
              ::testing::ElementsAre(3, 5));
}

TEST_F(LayoutTest, ZeroVectorsLieApartAndAreNobodysNeighbours) {
  Matrix<float> vectors = slanted_blobs(60);
  for (std::size_t row = 0; row < 60; row += 2) std::ranges::fill(vectors.row(row), 0.0F);
  const Layout map = layout(context, vectors.view(), {.k = 64});
  for (std::size_t row = 0; row < 60; row += 2) {
    EXPECT_TRUE(std::ranges::equal(map.points.row(row), map.zero_point));
    EXPECT_EQ(map.neighbors.row(row)[0], kNoNode);
    EXPECT_GT(map.points.row(row + 1)[1], map.zero_point[1]);
    EXPECT_EQ(std::ranges::count(map.neighbors.values(), row), 0);
    EXPECT_EQ(std::ranges::count(map.neighbors.values(), row + 1), 29);
  }
  const Layout sample = layout(context, vectors.view(), {.max_nodes = 30});
  EXPECT_TRUE(std::ranges::all_of(sample.nodes, [](NodeId node) { return node % 2 == 1; }));
  const Matrix<float> points = coordinates(context, vectors.view(), sample);
  EXPECT_TRUE(std::ranges::equal(points.row(0), sample.zero_point));
}

TEST_F(LayoutTest, TinyAndDegenerateInputsGiveFinitePoints) {
  for (const Metric metric : {Metric::cosine, Metric::l2}) {
    for (const auto& [rows, dim] : {std::pair{1, 1}, {2, 1}, {2, 5}, {3, 2}, {20, 1}}) {
      for (const float scale : {0.0F, 1e-40F, 1.0F, 1e15F}) {
        Matrix<float> vectors(rows, dim);
        for (int i = 0; i < rows * dim; ++i) {
          vectors.values()[i] = scale * static_cast<float>(1 - i % 3);
        }
        const Layout map = layout(context, vectors.view(), {.metric = metric});
        ASSERT_EQ(map.points.rows(), rows);
        for (const float value : map.points.values()) {
          ASSERT_LT(std::abs(value), 100) << rows << " by " << dim << " at " << scale;
        }
      }
    }
  }
}

TEST_F(LayoutTest, EqualRowsFormOneClusterOfDistinctPoints) {
  Matrix<float> vectors(kBlobs * 20, kBlobs);
  for (std::size_t row = 0; row < vectors.rows(); ++row) vectors.row(row)[row % kBlobs] = 1;
  const Layout map = layout(context, vectors.view());
  EXPECT_GT(quality(vectors, map.points).same_blob, 0.99);
  EXPECT_FALSE(std::ranges::equal(map.points.row(0), map.points.row(kBlobs)));
}

TEST_F(LayoutTest, RefusesWhatDoesNotFit) {
  Matrix<float> vectors = slanted_blobs(10);
  EXPECT_THROW(layout(context, vectors.view(), {.k = 0}), OptionError);
  EXPECT_THROW(layout(context, vectors.view(), {.max_nodes = 0}), OptionError);
  EXPECT_THROW(layout(context, vectors.view(), {.keep = {10}}), OptionError);
  EXPECT_THROW(layout(context, {}), InputError);
  Layout map = layout(context, vectors.view());
  EXPECT_THROW(coordinates(context, slanted_blobs(11).view(), map), InputError);

  const Scratch scratch;
  OutputFile page(scratch / "page.html");
  EXPECT_THROW(write_report(page, Names::numbered(9), map), InputError);
  const Labels unnamed{.classes = std::vector<std::vector<std::uint32_t>>(10, {0})};
  EXPECT_THROW(write_report(page, Names::numbered(10), map, {.labels = &unnamed}), InputError);
  map.neighbors.row(0)[0] = 10;
  EXPECT_THROW(write_report(page, Names::numbered(10), map), InputError);

  vectors.row(9)[0] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT([&] { layout(context, vectors.view(), {.max_nodes = 2}); },
              ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("row 9")));
}

}  // namespace
}  // namespace advgpu::test
