#include "advgpu/evaluate.hpp"

#include <gmock/gmock.h>
#include <linear.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/split.hpp"
#include "kernels/math/random.hpp"

namespace advgpu {
namespace {

struct LabelledVectors {
  Matrix<float> vectors;
  Labels labels;
};

Matrix<float> centred_noise(std::size_t rows, std::size_t columns, double width) {
  Matrix<float> noise(rows, columns);
  kernels::RandomStream random({}, 0);
  for (float& value : noise.values()) value = float(width * (random.unit() - 0.5));
  return noise;
}

/// Node i is in class i % classes, and lies near that class's axis.
LabelledVectors classes_on_axes(std::size_t nodes, std::uint32_t classes, double noise) {
  LabelledVectors data{centred_noise(nodes, classes, noise), {{}, Names::numbered(classes)}};
  for (NodeId node = 0; node < nodes; ++node) {
    data.vectors.row(node)[node % classes] += 1;
    data.labels.classes.push_back({node % classes});
  }
  return data;
}

LabelledVectors points_on_a_line(const std::vector<float>& places,
                                 const std::vector<std::uint32_t>& classes) {
  LabelledVectors data{{places.size(), 1}, {{}, Names::numbered(std::ranges::max(classes) + 1)}};
  std::ranges::copy(places, data.vectors.values().begin());
  for (const std::uint32_t c : classes) data.labels.classes.push_back({c});
  return data;
}

ClassScores classify(const LabelledVectors& data, const ClassifyOptions& options) {
  return evaluate_classes(data.vectors.view(), data.labels, options).back();
}

TEST(Classes, ANodeWithTwoLabelsGetsItsTopTwoAndOneWithNoneIsSkipped) {
  LabelledVectors data = classes_on_axes(400, 4, 0.1);
  for (NodeId node = 0; node < 200; node += 4) {
    data.vectors.row(node)[2] += 1;
    data.labels.classes[node] = {0, 2};
    data.labels.classes[node + 1].clear();
  }
  const ClassScores scores = classify(data, {.ratios = {0.5}});
  EXPECT_EQ(scores.micro_f1.mean, 100);
  EXPECT_EQ(scores.macro_f1.mean, 100);
  EXPECT_EQ(scores.micro_f1.deviation, 0);
}

TEST(Classes, BlankVectorsPredictTheLargestClass) {
  std::vector<std::uint32_t> classes(1000, 1);
  std::fill_n(classes.begin(), 200, 0);
  const ClassScores scores = classify(points_on_a_line(std::vector<float>(1000), classes), {});
  EXPECT_NEAR(scores.micro_f1.mean, 80, 1);
  EXPECT_NEAR(scores.macro_f1.mean, 100 * (1.6 / 1.8) / 2, 0.5);
  EXPECT_GT(scores.micro_f1.deviation, 0);
}

TEST(Classes, ThePaperProtocolHasRawRowsAndNoIntercept) {
  // The rows are (1/8, 1) and (1, 8), which only their lengths tell apart.
  LabelledVectors data = classes_on_axes(200, 2, 0);
  for (NodeId node = 0; node < 200; ++node) {
    data.vectors.row(node)[0] = node % 2 == 0 ? 0.125F : 1;
    data.vectors.row(node)[1] = node % 2 == 0 ? 1 : 8;
  }
  // Unit rows hide the difference, and raw rows need the intercept that the paper lacks.
  EXPECT_LT(classify(data, {}).micro_f1.mean, 55);
  EXPECT_LT(classify(data, {.paper = true}).micro_f1.mean, 55);

  // With a constant feature raw rows separate, until they are too short to outweigh the penalty.
  for (NodeId node = 0; node < 200; ++node) data.vectors.row(node)[0] = 1;
  EXPECT_EQ(classify(data, {.paper = true}).micro_f1.mean, 100);
  for (float& value : data.vectors.values()) value *= 1e-4F;
  EXPECT_LT(classify(data, {.paper = true}).micro_f1.mean, 55);
  EXPECT_EQ(classify(data, {.ratios = {0.5}}).micro_f1.mean, 100);
}

TEST(Classes, ARatioDependsOnNeitherTheOthersNorTheThreads) {
  const LabelledVectors data = classes_on_axes(300, 5, 2);
  const ClassScores alone = classify(data, {.ratios = {0.3}, .threads = 1});
  const ClassScores among = classify(data, {.ratios = {0.01, 0.3}, .threads = 5});
  EXPECT_EQ(alone.micro_f1.mean, among.micro_f1.mean);
  EXPECT_EQ(alone.macro_f1.deviation, among.macro_f1.deviation);
  EXPECT_NE(alone.micro_f1.mean, classify(data, {.ratios = {0.3}, .seed = 2}).micro_f1.mean);
}

TEST(Links, TiesShareTheirRank) {
  // Against node 0, edges score 3, 2, 2 and 0, and non-edges 2 and 1.
  const Matrix<float> vectors = points_on_a_line({1, 3, 2, 0, 1}, {0}).vectors;
  const std::vector<Edge> edges{{0, 1}, {0, 2}, {2, 4}, {0, 3}};
  const std::vector<Edge> non_edges{{2, 0}, {0, 4}};
  const LinkScores scores = evaluate_links(vectors.view(), {edges, non_edges});
  EXPECT_DOUBLE_EQ(scores.auc, 100 * (2 + 1.5 + 1.5 + 0) / 8);
  EXPECT_DOUBLE_EQ(scores.average_precision, 100 * (1 + 0.75 + 0.75 + 4.0 / 6) / 4);

  const Matrix<float> blank(5, 3);
  const LinkExamples examples{edges, non_edges};
  EXPECT_EQ(evaluate_links(blank.view(), examples, {.fit = examples}).auc, 50);
}

TEST(Links, TheScoresWithVectorsAreThoseOfTheOtherPairsAlone) {
  // Rows 0 to 9 are zero. Rows 10 and 11 are at right angles, so they score 0 too, and stay.
  Matrix<float> vectors = centred_noise(40, 2, 1);
  std::ranges::fill(vectors.values().first(21), 0.0F);
  vectors.row(11)[1] = 0;
  std::array<std::vector<Edge>, 2> all;
  std::array<std::vector<Edge>, 2> others;
  for (NodeId target = 0; target < 40; ++target) {
    for (NodeId source = 0; source < target; ++source) {
      const std::size_t list = (source + target) % 3 == 0 ? 0 : 1;
      all[list].push_back({source, target});
      if (source >= 10) others[list].push_back({source, target});
    }
  }
  const LinkExamples test{all[0], all[1]};
  for (const LinkOptions& options : {LinkOptions{}, LinkOptions{.fit = test}}) {
    const LinkScores found = evaluate_links(vectors.view(), test, options);
    const LinkScores expected = evaluate_links(vectors.view(), {others[0], others[1]}, options);
    EXPECT_EQ(found.edges_without_vector, all[0].size() - others[0].size());
    EXPECT_EQ(found.non_edges_without_vector, all[1].size() - others[1].size());
    EXPECT_EQ(found.auc_with_vectors, expected.auc);
    EXPECT_EQ(found.average_precision_with_vectors, expected.average_precision);
    EXPECT_NE(found.auc, expected.auc);
  }
  EXPECT_FALSE(
      evaluate_links(vectors.view(), {std::span(all[0]).first(1), all[1]}).auc_with_vectors);
}

/// Each node's noise plus its neighbours', so that the dot products remember the graph's edges.
Matrix<float> smoothed_noise(const Graph& graph, std::size_t dim) {
  const Matrix<float> noise = centred_noise(graph.node_count(), dim, 1);
  Matrix<float> vectors = centred_noise(graph.node_count(), dim, 1);
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    for (const NodeId other : graph.neighbors(node)) {
      std::ranges::transform(vectors.row(node), noise.row(other), vectors.row(node).begin(),
                             std::plus());
    }
  }
  return vectors;
}

TEST(Links, ARandomGraphsHeldOutEdgesScoreAHalf) {
  const Graph graph = generate_rmat({.nodes = 4000, .edges = 16000, .skew = 0.5});
  const Split split = split_edges(graph, {.test = 0.3});
  const LinkExamples test{split.test.edges, split.test.non_edges};
  EXPECT_NEAR(evaluate_links(smoothed_noise(split.train, 32).view(), test).auc, 50, 2);
  // A leak would show.
  EXPECT_GT(evaluate_links(smoothed_noise(graph, 32).view(), test).auc, 75);
}

/// One pair in `period` is an edge.
void expect_the_ranking_of_liblinear(NodeId pairs, NodeId period) {
  constexpr int kDim = 12;
  Matrix<float> vectors = centred_noise(std::size_t{2} * pairs, kDim, 1);
  std::vector<Edge> edges;
  std::vector<Edge> non_edges;
  std::vector<std::array<feature_node, kDim + 2>> features(pairs);
  std::vector<feature_node*> rows;
  std::vector<double> signs;
  const auto length = [](std::span<const float> row) {
    return std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  };
  for (NodeId pair = 0; pair < pairs; ++pair) {
    const bool is_edge = pair % period == 0;
    const auto a = vectors.row(pair);
    const auto b = vectors.row(pair + pairs);
    for (int i = 0; is_edge && i < 6; ++i) b[i] += a[i] * (0.3F * float(i) - 0.7F);
    for (int i = 0; i < kDim; ++i) features[pair][i] = {i + 1, a[i] * b[i] / length(a) / length(b)};
    features[pair][kDim] = {kDim + 1, 1};
    features[pair][kDim + 1] = {-1, 0};
    rows.push_back(features[pair].data());
    signs.push_back(is_edge ? 1 : -1);
    (is_edge ? edges : non_edges).push_back({pair, pair + pairs});
  }
  set_print_string_function([](const char*) {});
  const problem data{
      .l = int(pairs), .n = kDim + 1, .y = signs.data(), .x = rows.data(), .bias = 1};
  const parameter settings{.solver_type = L2R_L2LOSS_SVC, .eps = 1e-6, .C = 1};
  model* svm = ::train(&data, &settings);
  Matrix<float> margins(std::size_t{2} * pairs, 1);
  for (NodeId pair = 0; pair < pairs; ++pair) {
    double margin = 0;
    predict_values(svm, rows[pair], &margin);
    margins.row(pair)[0] = float(margin);
    margins.row(pair + pairs)[0] = 1;
  }
  free_and_destroy_model(&svm);

  const LinkExamples test{edges, non_edges};
  const LinkScores expected = evaluate_links(margins.view(), test);
  std::vector<Edge> with_loops = edges;
  for (NodeId node = 0; node < pairs; ++node) with_loops.push_back({node, node});
  const LinkExamples fit{with_loops, non_edges};
  const LinkScores found = evaluate_links(vectors.view(), test, {.fit = fit});
  EXPECT_GT(expected.auc, 75);
  EXPECT_NEAR(found.auc, expected.auc, 0.05);
  EXPECT_NEAR(found.average_precision, expected.average_precision, 0.1);
  EXPECT_EQ(evaluate_links(vectors.view(), test, {.fit = fit, .threads = 1}).auc, found.auc);
}

TEST(Links, TheFittedClassifierRanksAsLiblinearsDoes) { expect_the_ranking_of_liblinear(600, 3); }

TEST(Links, AFitThatStartsOnASampleRanksAsLiblinearsDoes) {
  expect_the_ranking_of_liblinear(15000, 3);
}

TEST(Links, AFitToARareClassRanksAsLiblinearsDoes) { expect_the_ranking_of_liblinear(13000, 130); }

TEST(Clusters, EveryMetricMatchesScikitLearn) {
  const LabelledVectors data =
      points_on_a_line({0, 1, 2, 3, 4, 100, 101, 102, 200, 202}, {0, 0, 0, 1, 1, 0, 0, 2, 2, 2});
  const ClusterScores scores = evaluate_clusters(data.vectors.view(), data.labels);
  EXPECT_NEAR(scores.accuracy, 60, 1e-9);
  EXPECT_NEAR(scores.nmi, 48.7730, 1e-4);
  EXPECT_NEAR(scores.macro_f1, 62.3810, 1e-4);
  EXPECT_NEAR(scores.precision, 68.8889, 1e-4);
  EXPECT_NEAR(scores.ari, 17.0507, 1e-4);
  EXPECT_NEAR(scores.mean_distance, 1, 1e-6);
}

RC_GTEST_PROP(Clusters, AccuracyIsThatOfTheBestMatching, ()) {
  std::array<std::uint32_t, 5> cluster_of{0, 1, 2, 3, 4};
  std::vector<float> places{0, 1, 2, 3, 4};
  std::vector<std::uint32_t> classes(cluster_of.begin(), cluster_of.end());
  for (int node = 0; node < 40; ++node) {
    places.push_back(float(*rc::gen::elementOf(cluster_of)));
    classes.push_back(*rc::gen::elementOf(cluster_of));
  }
  int best = 0;
  do {
    int hits = 0;
    for (std::size_t node = 0; node < places.size(); ++node) {
      hits += float(cluster_of[classes[node]]) == places[node] ? 1 : 0;
    }
    best = std::max(best, hits);
  } while (std::ranges::next_permutation(cluster_of).found);
  const LabelledVectors data = points_on_a_line(places, classes);
  const double accuracy =
      evaluate_clusters(data.vectors.view(), data.labels, {.threads = 1}).accuracy;
  RC_ASSERT(std::abs(accuracy - 100.0 * best / 45) < 1e-9);
}

TEST(Clusters, IdenticalVectorsScoreChance) {
  const LabelledVectors data = points_on_a_line({1, 1, 1, 1}, {0, 1, 0, 1});
  const ClusterScores scores = evaluate_clusters(data.vectors.view(), data.labels);
  EXPECT_EQ(scores.accuracy, 50);
  EXPECT_NEAR(scores.nmi, 0, 1e-9);
  EXPECT_NEAR(scores.ari, 0, 1e-9);
}

TEST(Evaluation, RefusesWhatCannotBeScored) {
  LabelledVectors data = classes_on_axes(20, 2, 0.1);
  const auto vectors = data.vectors.view();
  EXPECT_THROW(classify(data, {.ratios = {0.01}}), OptionError);
  EXPECT_THROW(classify(data, {.ratios = {1}}), OptionError);
  EXPECT_THROW(classify(data, {.repeats = 0}), OptionError);
  EXPECT_THROW(evaluate_classes(vectors, classes_on_axes(19, 2, 0).labels), InputError);
  EXPECT_THROW(evaluate_clusters(vectors, classes_on_axes(20, 1, 0).labels), InputError);
  const std::vector<Edge> inside{{0, 1}};
  const std::vector<Edge> outside{{0, 20}};
  EXPECT_THROW(evaluate_links(vectors, {inside, {}}), InputError);
  EXPECT_THROW(evaluate_links(vectors, {inside, outside}), InputError);
  EXPECT_THROW(evaluate_links(vectors, {inside, inside}, {.fit = {{outside, inside}}}), InputError);
  for (float& value : data.vectors.values()) value *= 1e30F;
  EXPECT_THROW(classify(data, {.paper = true}), InputError);
  EXPECT_THROW(evaluate_clusters(vectors, data.labels), InputError);
  data.vectors.row(3)[0] = NAN;
  EXPECT_THROW(evaluate_links(vectors, {inside, inside}), InputError);
}

}  // namespace
}  // namespace advgpu
