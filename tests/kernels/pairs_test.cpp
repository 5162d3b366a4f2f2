#include "tests/reference/pairs.hpp"

#include <hwy/targets.h>

#include "advgpu/pairs.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

struct PairCase {
  Adversary adversary = Adversary::advt;
  std::size_t dim = 24;
  NodeId nodes = 40;
  std::size_t pairs = 30;
  std::size_t negatives = 1;
  bool one_table = false;
  double masked = 0;
  float lambda = 1;
};

/// A random batch and model, with all that the options borrow.
class PairBatch {
 public:
  PairBatch(Context& context, const PairCase& shape)
      : pairs(shape.pairs, 2 + shape.negatives),
        tables(TablePair::random(shape.nodes, shape.dim)),
        options{.adversary = shape.adversary,
                .epsilon = 0.7F,
                .lambda = shape.lambda,
                .one_table = shape.one_table},
        frozen_{random_table(shape.nodes, shape.dim, 7),
                random_table(shape.nodes, shape.dim, shape.one_table ? 7 : 8)},
        neighbors_(std::size_t{2} * shape.nodes, kBasisSize),
        distances_(std::size_t{2} * shape.nodes, kBasisSize) {
    std::mt19937 random(3);
    for (NodeId& node : pairs.values()) {
      node = std::bernoulli_distribution(shape.masked)(random) ? kNoNode : random() % shape.nodes;
    }
    for (std::size_t i = 0; i < shape.pairs; ++i)
      pair_scales_.push_back(static_cast<float>(random() % 5) / 4);
    options.scales = {pair_scales_.data(), shape.pairs, 1};
    if (shape.one_table) tables.context = random_table(shape.nodes, shape.dim, 1);
    if (shape.adversary != Adversary::iadvt) return;
    const auto basis = [&](const Matrix<float>& rows, std::size_t first) {
      const DirectionBasis made{rows.view(),
                                {neighbors_.row(first).data(), shape.nodes, kBasisSize},
                                {distances_.row(first).data(), shape.nodes, kBasisSize}};
      find_direction_basis(context, made);
      return made;
    };
    options.target_basis = basis(frozen_.target, 0);
    options.context_basis = basis(frozen_.context, shape.nodes);
  }

  TablePair zeros() const {
    return TablePair::zeros(tables.target.rows(), tables.target.columns());
  }

  TablePair found_perturbations(Context& context) const {
    TablePair found = zeros();
    pair_perturbations(context, options, pairs.view(), tables.const_views(), found.views());
    if (options.one_table) std::ranges::copy(found.target.values(), found.context.values().begin());
    return found;
  }

  reference::Model expected_perturbations() const {
    reference::Vector scales;
    auto terms = reference::pair_terms(pairs.view(), pair_scales_, tables.target.columns(), scales);
    const bool interpretable = options.adversary == Adversary::iadvt;
    for (std::size_t i = 0; i < terms.size() && interpretable; ++i) terms[i].weight = scales[i];
    const auto [target, context] =
        reference::merged(reference::gradients(tables.model(), terms, 0).sums, options.one_table);
    if (!interpretable)
      return {reference::fgm(target, options.epsilon), reference::fgm(context, options.epsilon)};
    return {reference::interpretable(target, frozen_.model().target, options.epsilon),
            reference::interpretable(context, frozen_.model().context, options.epsilon)};
  }

  /// The random adversary's draws are the kernel's own, and are tested apart.
  std::vector<reference::Term> terms(Context& context) const {
    reference::Vector scales;
    const auto clean =
        reference::pair_terms(pairs.view(), pair_scales_, tables.target.columns(), scales);
    if (own) return reference::perturbed(clean, scales, own->model());
    return reference::perturbed(clean, scales,
                                options.adversary == Adversary::random
                                    ? found_perturbations(context).model()
                                    : expected_perturbations());
  }

  double lambda() const { return options.adversary == Adversary::none ? 0 : options.lambda; }

  Matrix<NodeId> pairs;
  TablePair tables;
  PairLossOptions options;
  std::optional<TablePair> own;  ///< The caller's own perturbations.

 private:
  std::vector<float> pair_scales_;
  TablePair frozen_;
  Matrix<NodeId> neighbors_;
  Matrix<float> distances_;
};

constexpr std::array kAllAdversaries{Adversary::advt, Adversary::iadvt, Adversary::random,
                                     Adversary::none};

class Pairs : public BackendTest {
 protected:
  void expect_gradients_match(const PairCase& shape) {
    SCOPED_TRACE(::testing::Message()
                 << "adversary " << static_cast<int>(shape.adversary) << ", dim " << shape.dim);
    expect_gradients_match(PairBatch(context(), shape));
  }

  void expect_gradients_match(const PairBatch& batch) {
    TablePair found = batch.zeros();
    const Loss loss = pair_gradients(context(), batch.options, batch.pairs.view(),
                                     batch.tables.const_views(), found.views());
    const auto terms = batch.terms(context());
    const reference::Losses losses = reference::losses(batch.tables.model(), terms);
    EXPECT_NEAR(loss.clean, losses.clean, kFloatTolerance * losses.clean);
    EXPECT_NEAR(loss.adversarial, batch.lambda() == 0 ? 0 : losses.adversarial,
                kFloatTolerance * losses.adversarial);
    EXPECT_EQ(loss.pairs, losses.pairs);
    const reference::Gradients parts =
        reference::gradients(batch.tables.model(), terms, batch.lambda());
    const reference::Model expected = reference::merged(parts.sums, batch.options.one_table);
    EXPECT_TRUE(rows_match(found.target, expected.target, kFloatTolerance, parts.target_scale));
    if (batch.options.one_table) return;
    EXPECT_TRUE(rows_match(found.context, expected.context, kFloatTolerance, parts.context_scale));
  }
};

ADVGPU_BACKEND_SUITE(Pairs);

TEST_P(Pairs, PerturbationsMatch) {
  for (const Adversary adversary : {Adversary::advt, Adversary::iadvt}) {
    for (const NodeId nodes : {3, 60}) {
      const PairBatch batch(context(), {.adversary = adversary, .nodes = nodes, .negatives = 2});
      const TablePair found = batch.found_perturbations(context());
      const reference::Model expected = batch.expected_perturbations();
      EXPECT_TRUE(rows_match(found.target, expected.target, kFloatTolerance));
      EXPECT_TRUE(rows_match(found.context, expected.context, kFloatTolerance));
    }
  }
}

TEST_P(Pairs, RandomPerturbationsAreUniformOnTheSphere) {
  constexpr std::size_t kDim = 13;
  PairBatch batch(context(),
                  {.adversary = Adversary::random, .dim = kDim, .nodes = 400, .pairs = 300});
  reference::Table rows;
  for (batch.options.step = 0; batch.options.step < 4; ++batch.options.step) {
    const reference::Model found = batch.found_perturbations(context()).model();
    for (const reference::Table& table : {found.target, found.context}) {
      std::ranges::copy_if(table, std::back_inserter(rows),
                           [](const auto& row) { return reference::norm(row) > 0; });
    }
  }
  const auto count = static_cast<double>(rows.size());
  ASSERT_GT(count, 1500);
  reference::Vector mean(kDim);
  reference::Table covariance(kDim, mean);
  double fourth = 0;
  for (const reference::Vector& row : rows) {
    ASSERT_NEAR(reference::norm(row), 0.7, 1e-5);
    const reference::Vector unit = reference::unit(row);
    mean = reference::plus(mean, 1 / count, unit);
    for (std::size_t i = 0; i < kDim; ++i) {
      covariance[i] = reference::plus(covariance[i], kDim * unit[i] / count, unit);
      fourth += std::pow(unit[i], 4) / count;
    }
  }
  EXPECT_LT(reference::norm(mean), 2 / std::sqrt(count));
  for (std::size_t i = 0; i < kDim * kDim; ++i) {
    EXPECT_NEAR(covariance[i / kDim][i % kDim], i / kDim == i % kDim ? 1 : 0, 5 / std::sqrt(count));
  }
  EXPECT_NEAR(fourth, 3.0 / (kDim + 2), 0.007);
}

TEST_P(Pairs, GradientsMatchForEveryAdversaryAndDimension) {
  for (const Adversary adversary : kAllAdversaries) {
    for (const std::size_t dim : {1, 10, 100, 128, 200, 500, 1024}) {
      expect_gradients_match({.adversary = adversary, .dim = dim, .nodes = 20, .pairs = 12});
    }
  }
}

TEST_P(Pairs, GradientsMatchForOddBatches) {
  for (const Adversary adversary : kAllAdversaries) {
    expect_gradients_match({.adversary = adversary, .negatives = 5, .masked = 0.2, .lambda = 2.5F});
    expect_gradients_match({.adversary = adversary, .negatives = 2, .one_table = true});
    expect_gradients_match({.adversary = adversary, .nodes = 2, .pairs = 150});
    expect_gradients_match({.adversary = adversary, .nodes = 64, .pairs = 1, .negatives = 0});
    expect_gradients_match({.adversary = adversary, .masked = 1});
    expect_gradients_match({.adversary = adversary, .pairs = 0});
  }
}

TEST_P(Pairs, TheCallersOwnPerturbationsAreUsedAsTheyAre) {
  for (const std::size_t dim : {10, 128}) {
    PairBatch batch(context(), {.dim = dim, .negatives = 2, .masked = 0.1, .lambda = 0.5F});
    batch.own = {random_table(40, dim, 20, 0.3), random_table(40, dim, 21, 0.6)};
    batch.options.perturbations = batch.own->const_views();
    expect_gradients_match(batch);
    TablePair out = batch.zeros();
    batch.options.adversary = Adversary::none;
    EXPECT_THAT(
        [&] {
          pair_gradients(context(), batch.options, batch.pairs.view(), batch.tables.const_views(),
                         out.views());
        },
        throws<OptionError>("no effect"));
  }
}

TEST_P(Pairs, LongRunsAmongShortOnesAreSummedWhole) {
  for (const std::size_t dim : {16, 200, 1024}) {
    expect_gradients_match({.adversary = Adversary::advt, .dim = dim, .nodes = 9, .pairs = 37});
  }
}

TEST_P(Pairs, AStepIsAdamOnTheTouchedRows) {
  for (const Adversary adversary : kAllAdversaries) {
    PairBatch batch(context(), {.adversary = adversary, .nodes = 70});
    TablePair means = batch.zeros();
    TablePair squares = batch.zeros();
    for (int step = 1; step <= 3; ++step, ++batch.options.step) {
      reference::Model rows = batch.tables.model();
      reference::Model first = means.model();
      reference::Model second = squares.model();
      const reference::Model gradients =
          reference::gradients(rows, batch.terms(context()), batch.lambda()).sums;
      reference::adam(rows.target, first.target, second.target, gradients.target, 0.01, step);
      reference::adam(rows.context, first.context, second.context, gradients.context, 0.01, step);
      pair_step(context(), batch.options, 0.01F, batch.pairs.view(), batch.tables.views(),
                means.views(), squares.views());
      EXPECT_TRUE(rows_match(batch.tables.target, rows.target, kFloatTolerance));
      EXPECT_TRUE(rows_match(batch.tables.context, rows.context, kFloatTolerance));
      EXPECT_TRUE(rows_match(means.target, first.target, kFloatTolerance));
      EXPECT_TRUE(rows_match(squares.context, second.context, 2 * kFloatTolerance));
      std::ranges::rotate(batch.pairs.values(), batch.pairs.values().begin() + 1);
    }
  }
}

TEST_P(Pairs, EveryInstructionSetMatches) {
  if (on_cuda()) GTEST_SKIP() << "for the CPU";
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const std::size_t dim : {24, 128})
      expect_gradients_match({.adversary = Adversary::iadvt, .dim = dim});
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace advgpu::test
