// The scaling of columns, the singular vectors, and the path that keeps features in the vectors.
#include <numbers>
#include <ranges>

#include "advgpu/autoencoder.hpp"
#include "advgpu/split.hpp"
#include "host/src/autoencoder/feature_scaling.hpp"
#include "host/src/autoencoder/resident_features.hpp"
#include "host/src/plans/truncated_svd.hpp"
#include "tests/reference/autoencoder.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/features.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"

namespace advgpu::test {
namespace {

Matrix<float> matrix_of_rows(const std::vector<std::vector<float>>& rows) {
  Matrix<float> matrix(rows.size(), rows[0].size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    std::ranges::copy(rows[row], matrix.row(row).begin());
  return matrix;
}

CategoryColumn category_of(std::string name, const std::vector<std::string>& values) {
  CategoryColumn column{std::move(name)};
  for (const std::string& value : values) column.values.push_back(value);
  return column;
}

reference::Table scaled_rows(const FeatureScaling& scaling, const FeatureView& view,
                             std::size_t nodes) {
  const SparseMatrix sparse = scale_to_sparse(scaling, view, nodes);
  reference::Table rows(nodes, reference::Vector(sparse.columns));
  for (std::size_t row = 0; row < nodes; ++row) {
    for (auto at = sparse.offsets[row]; at < sparse.offsets[row + 1]; ++at)
      rows[row][sparse.indices[at]] = sparse.values[at];
  }
  return rows;
}

/// The rows' mean squared length in the columns from `first` up to `end`.
double mean_squares(const reference::Table& rows, std::size_t first, std::size_t end) {
  double squares = 0;
  for (const reference::Vector& row : rows) {
    for (std::size_t column = first; column < end; ++column) squares += row[column] * row[column];
  }
  return squares / static_cast<double>(rows.size());
}

/// Each row of `rows` times the matrix.
reference::Table rows_times(const reference::Table& rows, const reference::Table& matrix) {
  reference::Table result(rows.size(), reference::Vector(matrix[0].size()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < matrix.size(); ++i)
      result[row] = reference::plus(result[row], rows[row][i], matrix[i]);
  }
  return result;
}

TEST(ColumnScaling, TreatsEachColumnByItsKind) {
  // A measurement with a gap and a zero, a count, and a constant.
  const Matrix<float> numbers =
      matrix_of_rows({{0, 0, 7}, {10, 2, 7}, {NAN, 0, 7}, {20, 6, 7}, {40, 0, 7}, {30, 0, 7}});
  const std::vector categories{category_of("club", {"b", "a", "", "b", "a", "rare"}),
                               category_of("motto", {"1", "2", "3", "4", "5", "5"})};
  const FeatureView view{numbers.view(), nullptr, categories};
  const FittedScaling fitted = fit_scaling(view, 6);
  EXPECT_THAT(fitted.ignored_columns, ::testing::ElementsAre("motto"));
  const double step = std::numbers::sqrt2;  // The five values then have a mean square of 4.
  const double rare = 1 + std::log(7.0 / 3);
  const double two = 2 * rare / std::sqrt(2.0 * 6);  // The count's unit is its geometric mean.
  const reference::Table expected{
      {-2 * step, 0, 0, rare, 2}, {-step, two, rare, 0, 2},  {0, 0, 0, 0, 2},
      {0, 3 * two, 0, rare, 2},   {2 * step, 0, rare, 0, 2}, {step, 0, 0, 0, 2}};
  const SparseMatrix sparse = to_sparse(numbers);
  for (const FeatureView& form : {view, FeatureView{sparse.view(), nullptr, categories}}) {
    const reference::Table rows = scaled_rows(fit_scaling(form, 6).scaling, form, 6);
    for (std::size_t row = 0; row < rows.size(); ++row)
      EXPECT_THAT(rows[row], ::testing::Pointwise(::testing::DoubleNear(1e-5), expected[row]));
  }
  const std::vector unseen{category_of("club", {"c", "c", "c", "c", "c", "a"})};
  const reference::Table rows = scaled_rows(fitted.scaling, {numbers.view(), nullptr, unseen}, 6);
  EXPECT_EQ(rows[0][2] + rows[0][3], 0);
  EXPECT_NEAR(rows[5][2], rare, 1e-5);
}

TEST(ColumnScaling, LetsNoOutlierFlattenTheRest) {
  Matrix<float> incomes = random_table(1000, 1, 1, 1e4);
  incomes.values()[0] = 1e12F;
  const FeatureView view{std::as_const(incomes).view()};
  const reference::Table rows = scaled_rows(fit_scaling(view, 1000).scaling, view, 1000);
  double squares = 0;
  for (std::size_t row = 1; row < rows.size(); ++row) squares += rows[row][0] * rows[row][0];
  EXPECT_GT(squares / 1000, 2);
}

TEST(ColumnScaling, LetsNoOutlierFlattenAColumnThatIsMostlyZero) {
  for (const std::size_t words : {0, 100}) {
    Matrix<float> table(300, 1 + words);
    for (std::size_t row = 0; row < 300; row += 3) std::ranges::fill(table.row(row), 20.0F);
    table.row(0)[0] = 1e7F;
    const FeatureView view{std::as_const(table).view()};
    const reference::Table rows = scaled_rows(fit_scaling(view, 300).scaling, view, 300);
    EXPECT_GT(rows[3][0], 1.5) << words;
    EXPECT_LT(rows[0][0], 40) << words;
  }
}

TEST(ColumnScaling, TellsCommonWordsFromRatingsAndYearsAmongWords) {
  // The first 200 columns are rare words, of which each node has 40. Two common words follow.
  Matrix<float> table(50, 206);
  for (std::size_t row = 0; row < 50; ++row) {
    for (std::size_t word = row % 5; word < 200; word += 5) table.row(row)[word] = 1;
    const std::array<std::size_t, 6> rest{
        row % 3, row % 25 == 0 ? 2U : 1U, 1 + row % 5, 1 + row % 2, 1970 + row, row % 5};
    std::ranges::transform(rest, table.row(row).begin() + 200,
                           [](std::size_t value) { return static_cast<float>(value); });
  }
  const FeatureView view{std::as_const(table).view()};
  const FeatureScaling scaling = fit_scaling(view, 50).scaling;
  for (std::size_t column = 200; column < 206; ++column)
    EXPECT_EQ(scaling.columns[column].center == 0, column < 202) << column;
  const reference::Table rows = scaled_rows(scaling, view, 50);
  EXPECT_NEAR(mean_squares(rows, 202, 206) / mean_squares(rows, 0, 202), 0.1, 1e-3);
}

TEST(ColumnScaling, KeepsTheSpreadsOfAnEmbeddingApartFromAnIncome) {
  const Matrix<float> plain = random_table(400, 65, 1);
  Matrix<float> table(400, 65);
  for (std::size_t i = 0; i < plain.values().size(); ++i) {
    const auto column = static_cast<float>(i % 65);
    table.values()[i] = plain.values()[i] * (column == 64 ? 1e4F : 1 / (8 + column));
  }
  const FeatureView view{std::as_const(table).view()};
  const FittedScaling fitted = fit_scaling(view, 400);
  EXPECT_THAT(fitted.summary, ::testing::HasSubstr("measurements: column 65\n"));
  EXPECT_THAT(fitted.summary, ::testing::ContainsRegex("like columns: column 1, .* and 56 more"));
  const reference::Table rows = scaled_rows(fitted.scaling, view, 400);
  const reference::Table given = to_reference(table);
  EXPECT_NEAR(mean_squares(rows, 0, 1) / mean_squares(rows, 63, 64) /
                  (mean_squares(given, 0, 1) / mean_squares(given, 63, 64)),
              1, 0.05);
  EXPECT_NEAR(mean_squares(rows, 0, 64), 32, 0.1);
  EXPECT_NEAR(mean_squares(rows, 64, 65), 4, 1e-3);
}

TEST(ColumnScaling, ScalesManyUnlikeMeasurementsEachAloneAndCapsTheirSum) {
  Matrix<float> table = random_table(100, 40, 1);
  for (std::size_t i = 0; i < table.values().size(); ++i)
    table.values()[i] *= std::pow(1.4F, static_cast<float>(i % 40));
  const FeatureView view{std::as_const(table).view()};
  const reference::Table rows = scaled_rows(fit_scaling(view, 100).scaling, view, 100);
  for (std::size_t column = 0; column < 40; ++column)
    EXPECT_NEAR(mean_squares(rows, column, column + 1), 32.0 / 40, 1e-3) << column;
}

TEST(ColumnScaling, RefusesColumnsThatTellNothing) {
  const Matrix<float> same = matrix_of_rows({{3, 0, NAN}, {3, 0, NAN}});
  EXPECT_THAT([&] { fit_scaling({same.view()}, 2); }, throws<InputError>("train without them"));
}

/// Each node has three edges, which end in its own group, node % 4, with the chance `alike`.
Graph mixed_groups(NodeId nodes, double alike) {
  std::mt19937 random(1);
  std::vector<Edge> edges;
  for (NodeId i = 0; i < 3 * nodes; ++i) {
    const auto shift = std::bernoulli_distribution(alike)(random) ? 0 : 1 + random() % 3;
    edges.push_back({i / 3, static_cast<NodeId>(random() % (nodes / 4) * 4 + (i / 3 + shift) % 4)});
  }
  return graph_of(nodes, edges);
}

/// The share of the nodes whose nearest other vector is of their own group.
double nearest_in_group(const Matrix<float>& vectors) {
  const reference::Table rows = reference::with_row_length(1, to_reference(vectors));
  double hits = 0;
  for (std::size_t node = 0; node < rows.size(); ++node) {
    const auto likeness = [&](std::size_t other) {
      return other == node ? -1 : reference::dot(rows[node], rows[other]);
    };
    hits += std::ranges::max(std::views::iota(std::size_t{0}, rows.size()), {}, likeness) % 4 ==
            node % 4;
  }
  return hits / static_cast<double>(rows.size());
}

class FeatureKeeping : public BackendTest {};
ADVGPU_BACKEND_SUITE(FeatureKeeping);

TEST_P(FeatureKeeping, TheSingularVectorsAreThoseOfAKnownMatrix) {
  // Its columns are orthogonal waves, of which every third is much longer than the others.
  constexpr std::uint32_t kRows = 64;
  const auto length = [](std::size_t column) {
    return (column % 3 == 0 ? 10.0 : 1.0) + static_cast<double>(column) / 4;
  };
  Matrix<float> waves(kRows, 12);
  for (std::size_t row = 0; row < kRows; ++row) {
    for (std::size_t column = 0; column < 12; ++column) {
      const double angle =
          std::numbers::pi * static_cast<double>((2 * row + 1) * (column + 1)) / (2 * kRows);
      waves.row(row)[column] =
          static_cast<float>(length(column) * std::cos(angle) / std::sqrt(kRows / 2));
    }
  }
  const ResidentFeatures features(backend(), {std::as_const(waves).view()}, kRows, false);
  for (const std::uint32_t rank : {4, 12, 15}) {
    const TruncatedSvd svd(backend(), kRows, 12, rank,
                           [&](auto&&... arguments) { return features.product(arguments...); });
    const std::vector<float> squares = svd.run({1, kernels::Purpose::context_init});
    const Matrix<float> right = svd.right();
    for (std::size_t axis = 0; axis < 4; ++axis) {
      EXPECT_NEAR(std::sqrt(squares[axis]), length(9 - 3 * axis), 1e-3);
      EXPECT_NEAR(std::abs(right.row(9 - 3 * axis)[axis]), 1, 1e-3);
    }
    EXPECT_EQ(squares.back() < 1e-3, rank > 12);
    EXPECT_TRUE(rows_match(svd.left(), rows_times(to_reference(waves), to_reference(right)),
                           kFloatTolerance));
  }
}

TEST_P(FeatureKeeping, AStoredEncoderEmbedsAnotherGraphByTheFormula) {
  const auto clubs = [](std::size_t nodes) {
    std::vector<std::string> values(nodes);
    for (std::size_t node = 0; node < nodes; ++node) values[node] = std::string(node % 4, 'x');
    return std::vector{category_of("club", values)};
  };
  const Scratch scratch;
  const Graph graph = mixed_groups(48, 0.9);
  const Matrix<float> features = random_features(48, 9);
  const auto categories = clubs(48);
  const FeatureView view{features.view(), nullptr, categories};
  const AutoencoderModel model =
      train(context(), graph, AutoencoderOptions{.model = Autoencoder::gae, .dim = 5, .epochs = 2},
            {view}, {.checkpoint = scratch / "run"});
  write_encoder(scratch / "alone", model.encoder);
  for (const char* name : {"run", "alone"}) {
    EXPECT_TRUE(same_bytes(embed(context(), read_encoder(scratch / name), {context(), graph}, view),
                           model.vectors));
  }
  EXPECT_THAT([&] { embed(context(), model.encoder, {context(), graph}, {features.view()}); },
              throws<InputError>("'club', which the features lack"));

  const Encoder& encoder = model.encoder;
  if (!encoder.scaling || !encoder.kept) FAIL() << "the encoder lacks a part";
  const FeatureScaling& scaling = *encoder.scaling;
  const KeptFeatures& kept = *encoder.kept;
  const Graph grown = mixed_groups(60, 0.5);
  const Matrix<float> more = random_features(60, 9);
  const auto more_categories = clubs(60);
  const FeatureView more_view{more.view(), nullptr, more_categories};
  const reference::Table scaled =
      reference::with_row_length(1, scaled_rows(scaling, more_view, 60));
  const reference::Table spread = reference::propagation(grown);
  reference::Table parts =
      reference::encode(spread, scaled, {to_reference(model.encoder.weights[0])}, false).means;
  const reference::Table own =
      reference::with_row_length(1, rows_times(scaled, to_reference(kept.basis)));
  reference::Table gated = own;
  for (reference::Vector& row : gated)
    std::ranges::transform(row, kept.gates, row.begin(), std::multiplies());
  const reference::Table near =
      reference::with_row_length(1, rows_times(spread, rows_times(spread, gated)));
  for (std::size_t node = 0; node < parts.size(); ++node) {
    for (const reference::Vector& part : {own[node], near[node]})
      parts[node].insert(parts[node].end(), part.begin(), part.end());
  }
  EXPECT_TRUE(rows_match(embed(context(), model.encoder, {context(), grown}, more_view),
                         rows_times(parts, to_reference(kept.mix)), kFloatTolerance));
}

TEST_P(FeatureKeeping, AYearThatTellsTheGroupsSurvivesAGraphThatDoesNot) {
  const NodeId nodes = simulated() ? 80 : 400;
  Matrix<float> years = random_table(nodes, 1, 1, 0.5);
  for (NodeId node = 0; node < nodes; ++node)
    years.values()[node] += static_cast<float>(1990 + node % 4 * 10);
  for (const double alike : {0.0, 0.25}) {
    const AutoencoderOptions options{.model = Autoencoder::gae, .dim = 8, .epochs = 5};
    const AutoencoderModel model =
        train(context(), mixed_groups(nodes, alike), options, {{std::as_const(years).view()}});
    EXPECT_GT(nearest_in_group(model.vectors), 0.95) << alike;
  }
}

TEST(FeatureKeepingOnTheCpu, ACategorySurvivesMoreMeasurementsThanTheBasisHolds) {
  constexpr NodeId kNodes = 400;
  const Matrix<float> noise = random_table(kNodes, 200, 1);
  std::vector<std::string> plans(kNodes);
  for (NodeId node = 0; node < kNodes; ++node) plans[node] = std::string(1 + node % 4, 'x');
  const std::vector categories{category_of("plan", plans)};
  Context context({.device = Device::cpu, .threads = 1});
  const AutoencoderOptions options{.model = Autoencoder::gae, .dim = 8, .epochs = 2};
  const AutoencoderModel model =
      train(context, mixed_groups(kNodes, 0.25), options, {{noise.view(), nullptr, categories}});
  EXPECT_GT(nearest_in_group(model.vectors), 0.95);
}

TEST_P(FeatureKeeping, AColumnsUnitAndOriginAndAConstantChangeNoScore) {
  const Split split = split_edges(mixed_groups(48, 0.9), {.valid = 0.2});
  const LinkExamples validation{split.valid.edges, split.valid.non_edges};
  const Matrix<float> plain = random_table(48, 3, 1);
  Matrix<float> ordinary(48, 4);
  for (std::size_t node = 0; node < 48; ++node) {
    const std::span<const float> row = plain.row(node);
    std::ranges::copy(std::array{2000 + 40 * row[0], 5e4F + 2e4F * row[1], row[2], 1e6F},
                      ordinary.row(node).begin());
  }
  const AutoencoderOptions options{
      .model = Autoencoder::gae, .dim = 4, .epochs = 3, .decoder = Decoder::sampled};
  const AutoencoderModel first =
      train(context(), split.train, options, {{plain.view()}, validation});
  const AutoencoderModel second =
      train(context(), split.train, options, {{std::as_const(ordinary).view()}, validation});
  EXPECT_TRUE(rows_match(second.vectors, to_reference(first.vectors), 1e-3));
  EXPECT_NEAR(second.validation_auc, evaluate_links(second.vectors.view(), validation).auc, 1e-3);
}

TEST_P(FeatureKeeping, ManyColumnsGiveTheSameBytesOnAnyNumberOfThreads) {
  const NodeId nodes = simulated() ? 24 : 1200;
  const Graph graph = mixed_groups(nodes, 0.8);
  const SparseMatrix features = to_sparse(random_features(nodes, 140));
  const AutoencoderOptions options{.model = Autoencoder::gae, .dim = 8, .epochs = 1};
  Context alone({.device = GetParam(), .threads = 1, .self_check = false});
  EXPECT_TRUE(same_bytes(train(alone, graph, options, {{features.view()}}).vectors,
                         train(context(), graph, options, {{features.view()}}).vectors));
}

}  // namespace
}  // namespace advgpu::test
