// The autoencoders' kernels, one at a time.
#include <hwy/targets.h>

#include <array>
#include <numbers>
#include <numeric>
#include <set>

#include "advgpu/autoencoder.hpp"
#include "host/src/plans/round_state.hpp"
#include "kernels/layers.hpp"
#include "tests/reference/autoencoder.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

class Layers : public BackendTest {
 public:
  ::testing::AssertionResult decoder_matches(const Graph& graph, const Matrix<float>& vectors) {
    Matrix<float> gradient(vectors.rows(), vectors.columns());
    const double loss =
        decoder_loss(context(), {}, {context(), graph}, vectors.view(), gradient.view());
    const reference::Table rows = to_reference(vectors);
    const auto pairs = reference::decoder_pairs(graph, true);
    const double expected = reference::pairs_loss(pairs, rows, rows);
    if (std::abs(loss - expected) <= tile_tolerance() * expected) {
      const auto [sums, scales] = reference::pairs_gradient(pairs, rows);
      return rows_match(gradient, sums, tile_tolerance(), scales);
    }
    return ::testing::AssertionFailure() << "the loss is " << loss << ", not " << expected;
  }

  ::testing::AssertionResult propagation_matches(const Graph& graph, std::size_t dim) {
    const Matrix<float> rows = random_table(graph.node_count(), dim, 1);
    Matrix<float> out(rows.rows(), dim);
    std::ranges::fill(out.values(), NAN);
    propagate(context(), {context(), graph}, rows.view(), out.view());
    return rows_match(out, reference::product(reference::propagation(graph), to_reference(rows)),
                      kFloatTolerance, reference::Vector(rows.rows(), 0.1));
  }

  ::testing::AssertionResult product_matches(kernels::DenseProduct job) {
    using kernels::Transposed;
    const Matrix<float> left = random_table(job.shape.nodes, job.depth, 1);
    const Matrix<float> right = random_table(job.depth, job.shape.dim, 2);
    Matrix<float> out = random_table(job.shape.nodes, job.shape.dim, 3);
    reference::Table expected = reference::product(to_reference(left), to_reference(right));
    for (std::size_t row = 0; row < out.rows() && job.accumulate; ++row) {
      expected[row] = reference::plus(expected[row], 1, to_reference(out)[row]);
    }
    const auto stored = [](const Matrix<float>& matrix, bool transposed) {
      Matrix<float> copy(transposed ? matrix.columns() : matrix.rows(),
                         transposed ? matrix.rows() : matrix.columns());
      for (std::size_t i = 0; i < matrix.rows(); ++i) {
        for (std::size_t k = 0; k < matrix.columns(); ++k) {
          (transposed ? copy.row(k)[i] : copy.row(i)[k]) = matrix.row(i)[k];
        }
      }
      return copy;
    };
    Matrix<float> left_rows = stored(left, job.transposed == Transposed::left);
    Matrix<float> right_rows = stored(right, job.transposed == Transposed::right);
    const std::array staged{stage_table(backend(), left_rows.view()),
                            stage_table(backend(), right_rows.view()),
                            stage_table(backend(), out.view())};
    job.left = staged[0].data();
    job.right = staged[1].data();
    job.out = staged[2].data();
    kernels::ProductWorkspace workspace(backend());
    const kernels::Work multiply = backend().layers().prepare(job, workspace);
    multiply();
    staged[2].write_back();
    return rows_match(out, expected, kFloatTolerance, reference::Vector(out.rows(), 1));
  }
};

ADVGPU_BACKEND_SUITE(Layers);

TEST(Reference, DecoderGradientMatchesFiniteDifferences) {
  const auto pairs = reference::decoder_pairs(kite(true, false), true);
  reference::Table rows = to_reference(random_table(9, 3, 1, 2));
  const reference::Table expected =
      reference::finite_differences(rows, [&] { return reference::pairs_loss(pairs, rows, rows); });
  const reference::Table found = reference::pairs_gradient(pairs, rows).sums;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_THAT(found[row], ::testing::Pointwise(::testing::DoubleNear(1e-8), expected[row]));
  }
}

TEST_P(Layers, PropagationMatches) {
  for (const std::size_t dim : {1, 16, 20, 120, 1024}) {
    EXPECT_TRUE(propagation_matches(kite(false, false), dim)) << dim;
    EXPECT_TRUE(propagation_matches(kite(true, false), dim)) << dim;
  }
  EXPECT_TRUE(propagation_matches(star(300, true), 8));
}

TEST_P(Layers, DenseProductsMatch) {
  using enum kernels::Transposed;
  for (const kernels::Transposed transposed : {neither, left, right}) {
    for (const bool accumulate : {false, true}) {
      EXPECT_TRUE(product_matches({{}, {}, {}, {1, 1}, 1, transposed, accumulate}));
      EXPECT_TRUE(product_matches({{}, {}, {}, {53, 21}, 300, transposed, accumulate}));
      EXPECT_TRUE(product_matches({{}, {}, {}, {14, 64}, 5, transposed, accumulate}));
    }
  }
}

TEST_P(Layers, TheExactDecoderMatchesAtEveryKindOfDimension) {
  for (const std::size_t dim : {1, 7, 16, 24, 64, 100, 128, 129, 300}) {
    EXPECT_TRUE(decoder_matches(star(99, true), random_table(100, dim, 1, 2))) << dim;
  }
  EXPECT_TRUE(decoder_matches(kite(false, false), random_table(9, 1024, 2, 2)));
}

TEST_P(Layers, TheExactDecoderTakesEveryPairOnce) {
  for (const NodeId nodes : {2, 64, 96, 193, 385}) {
    EXPECT_TRUE(decoder_matches(star(nodes - 1), random_table(nodes, 8, nodes, 1.5))) << nodes;
  }
}

TEST_P(Layers, TheDecoderTakesSeveralHubsThatLieTogether) {
  std::vector<Edge> edges;
  for (NodeId leaf = 8; leaf < 300; ++leaf) {
    for (const NodeId hub : {1, 2, 7}) {
      if (leaf % hub == 0 || hub == 7) edges.push_back({hub, leaf});
    }
  }
  EXPECT_TRUE(decoder_matches({Names::numbered(300), edges}, random_table(300, 8, 1, 1.5)));
}

TEST_P(Layers, HugeScoresGiveAFiniteLossAndAUsefulGradient) {
  // The edge scores -100, and the pair (0, 2), which is no edge, +100.
  const Graph graph = graph_of(3, {{0, 1}});
  Matrix<float> vectors(3, 1);
  std::ranges::copy(std::array{10.0F, -10.0F, 10.0F}, vectors.values().begin());
  EXPECT_TRUE(decoder_matches(graph, vectors));
  Matrix<float> gradient(3, 1);
  decoder_loss(context(), {}, {context(), graph}, vectors.view(), gradient.view());
  EXPECT_NEAR(gradient.row(1)[0], -5, 1e-3);
  EXPECT_NEAR(gradient.row(2)[0], 10.0 / 7, 1e-3);
}

TEST_P(Layers, TheDecoderAddsToTheGradientWhereItLies) {
  const Graph graph = kite(true, false);
  const PreparedGraph prepared(context(), graph);
  const Matrix<float> vectors = random_table(9, 8, 1);
  for (const Decoder decoder : {Decoder::exact, Decoder::sampled}) {
    Matrix<float> once(9, 8);
    const double loss = decoder_loss(context(), {decoder}, prepared, vectors.view(), once.view());
    const auto rows = resident(vectors.values());
    const auto sums = resident(once.values());
    EXPECT_EQ(loss, decoder_loss(context(), {decoder}, prepared,
                                 {rows.data(), 9, 8, 8, context().memory()},
                                 {sums.data(), 9, 8, 8, context().memory()}));
    for (float& value : once.values()) value *= 2;
    EXPECT_THAT(sums.to_host(), ::testing::Pointwise(::testing::FloatNear(1e-6F), once.values()));
  }
}

TEST_P(Layers, TheSampledDecodersMeanIsOverAllPairs) {
  constexpr std::uint32_t kEpochs = 20;
  const Graph graph = star(39);
  const Matrix<float> vectors = random_table(40, 4, 1, 2);
  auto pairs = reference::decoder_pairs(graph, false);
  for (std::size_t i = 0; i < 1600; ++i) pairs.push_back({i / 40, i % 40, false, 0.5 / 1600});
  std::set<double> losses;
  Matrix<float> gradient(40, 4);
  for (std::uint32_t epoch = 0; epoch < kEpochs; ++epoch) {
    losses.insert(decoder_loss(context(), {Decoder::sampled, 1, epoch}, {context(), graph},
                               vectors.view(), gradient.view()));
  }
  ASSERT_EQ(losses.size(), kEpochs);
  // The standard error of 4000 draws is 0.011.
  EXPECT_NEAR(std::accumulate(losses.begin(), losses.end(), 0.0) / kEpochs,
              reference::pairs_loss(pairs, to_reference(vectors), to_reference(vectors)), 0.04);
}

TEST_P(Layers, WalkPairsAreThoseWithinTheWindow) {
  constexpr NodeId kNodes = 20;
  const std::vector<NodeId> walks{0, 1, 2,       3,       4,       5,       6,
                                  9, 9, kNoNode, kNoNode, kNoNode, kNoNode, kNoNode};
  const auto resident_walks = resident(walks);
  const ResidentRoundState round_state(backend());
  for (const std::uint32_t window : {1, 2, 4, 6}) {
    kernels::DrawWindowPairs draw{{}, resident_walks.data(), 7, window, 7};
    const std::size_t slots = walks.size() * draw.center_slots();
    const kernels::Buffer<NodeId> sources(backend(), 2 * slots);
    const kernels::Buffer<NodeId> targets(backend(), 2 * slots);
    draw.draw = {sources.data(), targets.data(), kNodes, 1, round_state.get()};
    backend().layers().for_each(slots, draw);
    const std::vector<NodeId> from = sources.to_host();
    const std::vector<NodeId> to = targets.to_host();
    std::vector<Edge> found;
    for (std::size_t i = 0; i < from.size(); i += 2) {
      EXPECT_EQ(from[i + 1], from[i] | kernels::kNegativePair);
      EXPECT_EQ((to[i + 1] ^ kernels::kNegativePair) < kNodes, to[i] < kNodes);
      if (to[i] < kNodes) found.push_back({from[i], to[i]});
    }
    std::vector<Edge> expected;
    for (NodeId i = 0; i < 49; ++i) {
      const NodeId apart = std::max(i / 7, i % 7) - std::min(i / 7, i % 7);
      if (apart > 0 && apart <= window) expected.push_back({i / 7, i % 7});
    }
    EXPECT_EQ(found, expected) << window;
  }
}

TEST_P(Layers, SamplesAreNormal) {
  constexpr kernels::TableShape kShape{400, 13};
  const auto means = resident(std::vector<float>(kShape.elements(), 3));
  const auto logs = resident(std::vector<float>(kShape.elements(), std::numbers::ln2_v<float>));
  const kernels::Buffer<float> samples(backend(), kShape.elements());
  const ResidentRoundState round_state(backend());
  backend().layers().for_each(
      kShape.nodes,
      kernels::SampleRows{kShape, means.data(), logs.data(), samples.data(), 1, round_state.get()});
  const std::vector<float> values = samples.to_host();
  std::array<double, 5> moments{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % kShape.stride() >= kShape.dim) {
      ASSERT_EQ(values[i], 0);
      continue;
    }
    for (int power = 0; power < 5; ++power)
      moments[power] += std::pow((values[i] - 3) / 2, power) / 5200;
  }
  EXPECT_NEAR(moments[1], 0, 0.05);
  EXPECT_NEAR(moments[2], 1, 0.07);
  EXPECT_NEAR(moments[4], 3, 0.5);
}

TEST_P(Layers, BadViewsAndDirectedGraphsAreRefused) {
  const Graph graph = kite(false, false);
  const Graph directed = kite(false, true);
  Matrix<float> rows(9, 4);
  Matrix<float> other(8, 4);
  EXPECT_THAT([&] { propagate(context(), {context(), graph}, other.view(), rows.view()); },
              throws<InputError>("rows must be 9 by 4"));
  EXPECT_THAT([&] { decoder_loss(context(), {}, {context(), graph}, rows.view(), other.view()); },
              throws<InputError>("gradient must be 9 by 4"));
  EXPECT_THAT([&] { propagate(context(), {context(), directed}, rows.view(), other.view()); },
              throws<OptionError>("undirected"));
}

TEST_P(Layers, EveryInstructionSetMatches) {
  if (on_cuda()) GTEST_SKIP() << "for the CPU";
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const std::uint32_t dim : {8, 48}) {
      SCOPED_TRACE(hwy::TargetName(target));
      EXPECT_TRUE(decoder_matches(star(109), random_table(110, dim, 1)));
      EXPECT_TRUE(propagation_matches(kite(true, false), dim));
      EXPECT_TRUE(product_matches({{}, {}, {}, {13, dim}, 9}));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace advgpu::test
