// The public plans: a loop over them is training, and a recording of it is the same loop.
#include <deque>

#include "advgpu/generate.hpp"
#include "advgpu/layers.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "advgpu/train.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

class Plans : public BackendTest {
 protected:
  static constexpr std::size_t kNodes = 50;

  void TearDown() override { buffers_.clear(); }

  /// Returns a copy in the context's memory. It begins `shift` elements into a block of its own,
  /// and ends with that block, so that the simulator and the sanitizers see an access past it.
  template <typename T>
  MatrixView<T> place(const Matrix<T>& matrix, std::size_t shift = 0) {
    const auto values = matrix.values();
    auto& block = buffers_.emplace_back(backend(), (shift + values.size()) * sizeof(T));
    T* const data = reinterpret_cast<T*>(block.data()) + shift;
    backend().copy({data, values.data(), values.size_bytes()});
    return {data, matrix.rows(), matrix.columns(), matrix.columns(), context().memory()};
  }

  Tables<float> place(const TablePair& tables, std::size_t shift = 0) {
    return {place(tables.target, shift), place(tables.context, shift)};
  }

  template <typename T>
  std::vector<std::remove_const_t<T>> values_of(MatrixView<T> view) {
    std::vector<std::remove_const_t<T>> values(view.rows * view.columns);
    backend().copy({values.data(), view.data, values.size() * sizeof(T)});
    return values;
  }

  std::vector<float> values_of(Tables<float> tables) {
    std::vector<float> values = values_of(tables.target);
    std::ranges::copy(values_of(tables.context), std::back_inserter(values));
    return values;
  }

  /// Returns the two tables exactly as they were trained.
  TablePair trained(const SkipGramOptions& options, std::vector<EpochReport>* history = nullptr) {
    Model model = train(context(), graph, options, {.return_contexts = true});
    if (history != nullptr) *history = model.history;
    return {std::move(model.vectors), std::move(model.context_vectors)};
  }

  const Graph graph = generate_planted({.nodes = kNodes, .mean_degree = 4}).graph;

 private:
  std::deque<kernels::Buffer<std::byte>> buffers_;
};

ADVGPU_BACKEND_SUITE(Plans);

// The recording is a CUDA graph, and the simulator refuses any allocation, copy or wait in one.
TEST_P(Plans, ARecordedLoopOverTilesGivesTrainsBytes) {
  constexpr std::size_t kBatch = 16;
  constexpr std::size_t kEpochSteps = 4;
  const PreparedGraph prepared(context(), graph);
  for (const auto& [dim, shift, steps] : std::vector<std::array<std::uint32_t, 3>>{
           {32, 0, 1}, {32, 1, 2}, {10, 0, 4}, {20, 0, 1}, {131, 0, 1}}) {
    const SkipGramOptions options{.dim = dim,
                                  .epochs = 2,
                                  .clean_epochs = 1,
                                  .window = 3,
                                  .batch = kBatch,
                                  .rate = 0.1F,
                                  .raw = true,
                                  .start = dim == 10 ? Start::spectral : Start::random};
    std::vector<EpochReport> history;
    const TablePair expected = trained(options, &history);

    const Tables<float> tables = place(TablePair::zeros(kNodes, dim), shift);
    const Tables<float> squares = place(TablePair::zeros(kNodes, 1));
    const MatrixView<NodeId> tiles = place(Matrix<NodeId>(steps * kBatch, kTileColumns));
    start_tables(context(), prepared, options, tables, squares);
    SampleTilesPlan sampler(context(), {}, prepared);
    TileStepPlan step(context(), {.window = 3}, {0.1F, 2 * kEpochSteps},
                      {kNodes, dim, kBatch, steps});
    const auto replay = backend().record([&] {
      sampler.run(tiles);
      step.run(tiles, tables, squares);
    });
    for (const EpochReport& epoch : history) {
      step.set_adversary(epoch.radius, epoch.radius > 0 ? 1 : 0);
      for (std::size_t done = 0; done < kEpochSteps; done += steps) replay();
    }
    EXPECT_EQ(values_of(tables), values_of(place(expected))) << dim << " " << shift;
  }
}

TEST_P(Plans, ARecordedLoopOverPairsGivesTrainsBytes) {
  constexpr std::size_t kBatch = 64;
  const PreparedGraph prepared(context(), graph);
  for (const auto& [dim, shift, adversary] :
       std::vector<std::tuple<std::uint32_t, int, Adversary>>{{16, 1, Adversary::advt},
                                                              {12, 0, Adversary::random},
                                                              {10, 0, Adversary::iadvt},
                                                              {123, 0, Adversary::advt}}) {
    const SkipGramOptions options{.adversary = adversary,
                                  .preset = Preset::paper,
                                  .dim = dim,
                                  .epochs = 2,
                                  .clean_epochs = 1,
                                  .window = 1,
                                  .length = 3,
                                  .batch = kBatch,
                                  .rate = 0.01F,
                                  .epsilon = 0.5F};
    const Tables<float> tables = place(TablePair::zeros(kNodes, dim), shift);
    const Tables<float> first = place(TablePair::zeros(kNodes, dim));
    const Tables<float> second = place(TablePair::zeros(kNodes, dim));
    const MatrixView<NodeId> pairs = place(Matrix<NodeId>(kBatch, 3));
    const MatrixView<float> scales = place(Matrix<float>(kBatch, 1));
    const Tables<float> frozen = place(TablePair::zeros(kNodes, dim));
    const auto basis_of = [&](MatrixView<float> rows) {
      return DirectionBasis{rows, place(Matrix<NodeId>(kNodes, kBasisSize)),
                            place(Matrix<float>(kNodes, kBasisSize))};
    };
    const PairInputs inputs{scales, basis_of(frozen.target), basis_of(frozen.context)};

    start_tables(context(), prepared, options, tables);
    SamplePairsPlan sampler(context(), {.length = 3, .window = 1}, prepared);
    AdaptiveScalesPlan scaler(context(), prepared);
    DirectionBasisPlan finder(context(), kNodes, dim);
    PairStepPlan step(context(), {.adversary = adversary, .lambda = 0}, 0.01F,
                      {kNodes, dim, kBatch});
    const auto replay = backend().record([&] {
      sampler.run(pairs);
      scaler.run(pairs, scales);
      step.run(pairs, tables, first, second, inputs);
    });
    for (std::uint64_t i = 0; i < sampler.epoch_runs(kBatch); ++i) replay();
    backend().copy({frozen.target.data, tables.target.data, kNodes * dim * sizeof(float)});
    backend().copy({frozen.context.data, tables.context.data, kNodes * dim * sizeof(float)});
    backend().record([&] {
      finder.run(inputs.target_basis);
      finder.run(inputs.context_basis);
      step.set_adversary(0.5F, 1);
    })();
    for (std::uint64_t i = 0; i < sampler.epoch_runs(kBatch); ++i) replay();
    EXPECT_EQ(values_of(tables), values_of(place(trained(options)))) << dim;
  }
}

TEST_P(Plans, ReplayedWalksGoOnWhereTheLastEnded) {
  const PreparedGraph prepared(context(), graph);
  const WalkOptions options{.law = {.p = 2, .q = 0.5F}, .seed = 4, .epoch = 3, .first_walk = 5};
  const MatrixView<NodeId> walks = place(Matrix<NodeId>(7, 6));
  RandomWalksPlan plan(context(), options, prepared);
  const auto replay = backend().record([&] { plan.run(walks); });
  std::vector<NodeId> found;
  for (int run = 0; run < 3; ++run) {
    replay();
    std::ranges::copy(values_of(walks), std::back_inserter(found));
  }
  Matrix<NodeId> expected(21, 6);
  random_walks(context(), options, prepared, expected.view());
  EXPECT_THAT(found, ::testing::ElementsAreArray(expected.values()));
  plan.seek(3, 12);
  replay();
  EXPECT_THAT(values_of(walks), ::testing::ElementsAreArray(expected.values().subspan(42, 42)));
}

TEST_P(Plans, PairsGoOnFromBlockToBlockAndEpochToEpoch) {
  if (simulated()) GTEST_SKIP() << "a block's walks take the simulator too long";
  // A block has room for ten walks of this length, so there are five.
  PairSampleOptions options{.length = kMaxWalkLength, .window = 1};
  constexpr std::uint64_t kBlockPairs = std::uint64_t{10} * 2 * (kMaxWalkLength - 1);
  const PreparedGraph prepared(context(), graph);
  SamplePairsPlan plan(context(), options, prepared);
  EXPECT_EQ(plan.epoch_runs(kBlockPairs - 1), 10);
  const MatrixView<NodeId> pairs = place(Matrix<NodeId>(4, 3));
  for (const std::uint64_t block : {1, 5}) {
    plan.seek(0, block * kBlockPairs - 3);
    plan.run(pairs);
    EXPECT_NE(values_of(pairs)[8], kNoNode);
    EXPECT_EQ(values_of(pairs)[9], kNoNode);
    plan.run(pairs);
    options.epoch = block / 5;
    options.first_pair = block % 5 * kBlockPairs;
    Matrix<NodeId> expected(4, 3);
    sample_pairs(context(), options, prepared, expected.view());
    EXPECT_THAT(values_of(pairs), ::testing::ElementsAreArray(expected.values()));
  }
}

TEST_P(Plans, RecordedLayersMatchTheirFunctionsOnAnyTables) {
  const PreparedGraph prepared(context(), graph);
  for (const auto& [dim, decoder] : {std::pair{16, Decoder::exact}, {5, Decoder::sampled}}) {
    PropagatePlan propagation(context(), prepared, dim);
    DecoderLossPlan decoding(context(), {.decoder = decoder}, prepared, dim);
    for (std::uint32_t epoch = 0; epoch < 2; ++epoch) {
      const Matrix<float> rows = random_table(kNodes, dim, epoch);
      Matrix<float> vectors(kNodes, dim);
      Matrix<float> gradient = random_table(kNodes, dim, 9);
      std::ranges::fill(vectors.values(), NAN);
      const MatrixView<float> placed_rows = place(rows, 1);
      const MatrixView<float> placed_vectors = place(vectors);
      const MatrixView<float> placed_gradient = place(gradient);
      backend().record([&] {
        propagation.run(placed_rows, placed_vectors);
        decoding.run(placed_vectors, placed_gradient);
      })();
      propagate(context(), prepared, rows.view(), vectors.view());
      const double loss = decoder_loss(context(), {.decoder = decoder, .epoch = epoch}, prepared,
                                       vectors.view(), gradient.view());
      EXPECT_EQ(decoding.loss(), loss);
      EXPECT_THAT(values_of(decoding.loss_view()), ::testing::ElementsAre(loss));
      EXPECT_THAT(values_of(placed_gradient), ::testing::ElementsAreArray(gradient.values()));
    }
  }
}

TEST_P(Plans, ARunMayHaveFewerPairsAndRowsThanThePlanHasRoomFor) {
  constexpr std::size_t kDim = 6;
  const PreparedGraph prepared(context(), graph);
  Matrix<NodeId> pairs(9, 4);
  sample_pairs(context(), {}, prepared, pairs.view());
  const Matrix<float> scales = random_table(9, 1, 1);
  const TablePair tables = TablePair::random(kNodes, kDim);
  TablePair moves = TablePair::zeros(kNodes, kDim);
  TablePair expected = TablePair::zeros(kNodes, kDim);
  pair_perturbations(context(), {}, pairs.view(), tables.const_views(), moves.views());
  const Loss loss = pair_gradients(context(), {.scales = scales.view()}, pairs.view(),
                                   tables.const_views(), expected.views());

  const BatchSize size{.nodes = 300, .dim = kDim, .batch = 40, .negatives = 2};
  PairPerturbationsPlan perturbing(context(), {}, size);
  PairGradientsPlan plan(context(), {.epsilon = 0}, size);
  const auto batch = place(pairs);
  const auto rows = place(tables);
  const auto own_moves = place(TablePair::zeros(kNodes, kDim));
  const PairInputs inputs{.scales = place(scales), .perturbations = own_moves};
  for (int run = 0; run < 2; ++run) {
    const auto gradients = place(TablePair::zeros(kNodes, kDim));
    backend().record([&] {
      perturbing.run(batch, rows, own_moves);
      plan.run(batch, rows, gradients, inputs);
    })();
    EXPECT_EQ(values_of(own_moves), values_of(place(moves)));
    EXPECT_EQ(values_of(gradients), values_of(place(expected)));
    EXPECT_THAT(values_of(plan.loss_view()),
                ::testing::Pointwise(::testing::DoubleNear(1e-9),
                                     std::array{loss.clean, loss.adversarial, loss.pairs}));
  }
}

TEST_P(Plans, ABadIdIsSkippedAndReportedOnceAtTheNextWait) {
  const PreparedGraph prepared(context(), graph);
  Matrix<NodeId> tiles(3, kTileColumns);
  sample_tiles(context(), {}, prepared, tiles.view());
  const auto tables = place(TablePair::random(kNodes, 8));
  TileGradientsPlan plan(context(), {}, {.nodes = 2 * kNodes, .dim = 8, .batch = 3});
  const auto gradients_with = [&](NodeId id) {
    tiles.row(1)[7] = tiles.row(2)[50] = id;
    const auto gradients = place(TablePair::zeros(kNodes, 8));
    plan.run(place(tiles), tables, gradients);
    return values_of(gradients);
  };
  const std::vector<float> expected = gradients_with(kNoNode);
  EXPECT_NO_THROW(context().wait());
  EXPECT_EQ(gradients_with(kNodes), expected);
  EXPECT_THAT([&] { context().wait(); }, throws<InputError>("row 1 of tiles"));
  EXPECT_GT(plan.loss().clean, 0);
  EXPECT_EQ(gradients_with(kNoNode - 1), expected);
  EXPECT_THAT([&] { plan.loss(); }, throws<InputError>("row 1 of tiles"));
}

TEST_P(Plans, EveryPlanReportsBadInputEvenOnceItIsGone) {
  const PreparedGraph prepared(context(), graph);
  const auto expect_report = [&](const std::string& cause) {
    EXPECT_THAT([&] { context().wait(); }, throws<InputError>(cause));
  };
  Matrix<NodeId> pairs(2, 3);
  pairs.row(1)[1] = 1 << 30;
  const auto tables = place(TablePair::random(kNodes, 8));
  PairGradientsPlan(context(), {}, {kNodes, 8, 2})
      .run(place(pairs), tables, place(TablePair::zeros(kNodes, 8)));
  expect_report("row 1 of pairs");
  AdaptiveScalesPlan(context(), prepared).run(place(pairs), place(Matrix<float>(2, 1)));
  expect_report("row 1 of pairs");

  Matrix<NodeId> starts(2, 1);
  starts.row(1)[0] = 1 << 30;
  const MatrixView<NodeId> walks = place(Matrix<NodeId>(2, 2));
  RandomWalksPlan(context(), {}, prepared).run(walks, place(starts));
  expect_report("row 1 of starts");
  EXPECT_THAT(values_of(walks), ::testing::ElementsAre(0, ::testing::_, kNoNode, kNoNode));

  Matrix<float> rows = random_table(kNodes, 8, 1);
  rows.row(4)[2] = NAN;
  DirectionBasisPlan(context(), kNodes, 8)
      .run({place(rows), place(Matrix<NodeId>(kNodes, kBasisSize)),
            place(Matrix<float>(kNodes, kBasisSize))});
  expect_report("row 4 of the basis's rows");
}

TEST_P(Plans, AViewThatCannotBeUsedInPlaceIsRefusedAtOnce) {
  TileStepPlan plan(context(), {}, {}, {.nodes = kNodes, .dim = 8, .batch = 2});
  const auto tiles = place(Matrix<NodeId>(2, kTileColumns));
  const auto tables = place(TablePair::random(kNodes, 8));
  const auto squares = place(TablePair::zeros(kNodes, 1));
  const auto refused = [&](MatrixView<const NodeId> batch, MatrixView<float> target,
                           const std::string& cause) {
    EXPECT_THAT([&] { plan.run(batch, {target, tables.context}, squares); },
                throws<InputError>(cause));
  };
  refused(place(Matrix<NodeId>(3, kTileColumns)), tables.target, "at most 2 tiles");
  refused(tiles, place(Matrix<float>(kNodes + 1, 8)), "tables of 1 to 50 rows");
  refused(tiles, place(Matrix<float>(kNodes, 9)), "tables.target must be 50 by 8");
  refused(tiles, tables.context, "tables.target and tables.context overlap");
  MatrixView<float> odd = place(Matrix<float>(kNodes, 16));
  odd.columns = 8;
  refused(tiles, odd, "tables.target has gaps");
  odd = tables.target;
  odd.memory = on_cuda() ? Memory::host : Memory::device;
  refused(tiles, odd, "this plan runs on");
  EXPECT_THAT([&] { PairGradientsPlan(context(), {.scales = squares.target}, {kNodes, 8, 2}); },
              throws<OptionError>("with each run"));
  EXPECT_THAT([&] { TileGradientsPlan(context(), {}, {.dim = 8, .batch = 2}); },
              throws<OptionError>("nodes must be"));
}

TEST_P(Plans, TheRateStaysAtZeroPastItsLastStep) {
  const PreparedGraph prepared(context(), graph);
  const auto tiles = place(Matrix<NodeId>(2, kTileColumns));
  SampleTilesPlan(context(), {}, prepared).run(tiles);
  const auto tables = place(TablePair::random(kNodes, 8));
  const std::vector<float> before = values_of(tables);
  TileStepPlan plan(context(), {}, {.rate = 0.1F, .steps = 4},
                    {.nodes = kNodes, .dim = 8, .batch = 2, .measure_loss = false});
  const auto squares = place(TablePair::zeros(kNodes, 1));
  plan.seek(6);
  plan.run(tiles, tables, squares);
  EXPECT_EQ(values_of(tables), before);
  plan.seek(3);
  plan.run(tiles, tables, squares);
  EXPECT_NE(values_of(tables), before);
  EXPECT_EQ(plan.loss().pairs, 0);
}

TEST_P(Plans, NoCallTakesMemoryInProportionToItsTables) {
  constexpr std::size_t kRows = 20'000;
  constexpr std::size_t kDim = 10;
  std::size_t taken = 0;
  Context counted({.device = GetParam(),
                   .allocator = {[&](std::size_t bytes, void* /*stream*/) {
                                   taken += bytes;
                                   void* const pointer = backend().allocate(bytes);
                                   backend().wait();
                                   return pointer;
                                 },
                                 [&](void* pointer, std::size_t bytes, void* /*stream*/) {
                                   backend().release(pointer, bytes);
                                 }},
                   .self_check = false});
  const auto zeros = [&](std::size_t dim) { return place(TablePair::zeros(kRows, dim), 1); };
  tile_step(counted, {}, 0.1F, Matrix<NodeId>(1, kTileColumns).view(), zeros(kDim), zeros(1));
  pair_step(counted, {}, 0.1F, Matrix<NodeId>(4, 3).view(), zeros(kDim), zeros(kDim), zeros(kDim));
  EXPECT_LT(taken, kRows * kDim * sizeof(float));
}

TEST_P(Plans, APreparedGraphTrainsToItsGraphsBytesAndStaysAsItWas) {
  for (const bool directed : {false, true}) {
    const Graph weighted =
        generate_rmat({.nodes = 40, .edges = 120, .weighted = true, .directed = directed});
    std::vector<float> weights(weighted.weights().begin(), weighted.weights().end());
    CsrView view = weighted.view();
    // Node 0's edges are so heavy that training balances them.
    for (std::uint64_t edge = 0; edge < weights.size(); ++edge) {
      if (edge < weighted.offsets()[1] || weighted.neighbors()[edge] == 0) weights[edge] *= 1e4F;
    }
    view.weights = weights.data();
    const PreparedGraph prepared(context(), view);
    for (const SkipGramOptions& options :
         {SkipGramOptions{.dim = 8, .epochs = 1},
          {.dim = 8, .epochs = 1, .q = 2.0F, .weights = Weights::as_given}}) {
      EXPECT_TRUE(same_bytes(train(context(), prepared, options).vectors,
                             train(context(), view, options).vectors));
    }
  }
}

}  // namespace
}  // namespace advgpu::test
