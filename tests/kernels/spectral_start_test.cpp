#include "advgpu/generate.hpp"
#include "advgpu/train.hpp"
#include "host/src/plans/staged.hpp"
#include "kernels/tables.hpp"
#include "tests/reference/spectral.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

/// Node i is in community i % communities, and so are nine in ten of its neighbours.
std::vector<Edge> community_edges(NodeId nodes, NodeId communities, std::size_t count) {
  std::mt19937 random(nodes);
  std::vector<Edge> edges;
  while (edges.size() < count) {
    const NodeId from = random() % nodes;
    NodeId to = random() % nodes;
    if (edges.size() % 10 != 0) to += from % communities - to % communities;
    if (from != to) edges.push_back({from, to});
  }
  return edges;
}

/// Returns the share of the first `nodes` whose nearest among them is of their own community.
double share_beside_their_own(const Matrix<float>& vectors, NodeId nodes, NodeId communities) {
  const reference::Table rows = to_reference(vectors);
  double right = 0;
  for (NodeId node = 0; node < nodes; ++node) {
    const auto nearest = std::ranges::max_element(
        rows.begin(), rows.begin() + nodes, {}, [&](const reference::Vector& row) {
          return &row == &rows[node] ? -1 : reference::dot(row, rows[node]);
        });
    right += (nearest - rows.begin()) % communities == node % communities ? 1 : 0;
  }
  return right / nodes;
}

class SpectralStarts : public BackendTest {
 protected:
  /// A run at almost no rate gives back its start.
  Matrix<float> start_of(const Graph& graph, std::uint32_t dim, Start start = Start::spectral) {
    return train(context(), graph,
                 {.adversary = Adversary::none,
                  .dim = dim,
                  .epochs = 1,
                  .length = 3,
                  .rate = 1e-9F,
                  .raw = true,
                  .weights = Weights::as_given,
                  .start = start})
        .vectors;
  }
};
ADVGPU_BACKEND_SUITE(SpectralStarts);

TEST_P(SpectralStarts, DenseProductsMatchAtEveryKindOfShape) {
  for (const kernels::TableShape shape :
       {kernels::TableShape{1, 1}, {13, 7}, {1100, 24}, {70, 128}, {9, 140}}) {
    const Matrix<float> table = random_table(shape.nodes, shape.dim, 1);
    const Matrix<float> matrix = random_table(shape.dim, shape.dim, 2);
    const auto rows = stage_table(backend(), table.view());
    Matrix<float> found(shape.nodes, shape.dim);
    const auto out = stage_table(backend(), found.view());
    backend().tables().transform(
        {rows.data(), shape, stage_table(backend(), matrix.view()).data(), out.data()});
    out.write_back();
    const reference::Table factors = to_reference(matrix);
    reference::Table expected;
    for (const reference::Vector& row : to_reference(table)) {
      reference::Vector& sum = expected.emplace_back(shape.dim);
      for (std::size_t k = 0; k < shape.dim; ++k) sum = reference::plus(sum, row[k], factors[k]);
    }
    EXPECT_TRUE(rows_match(found, expected, kFloatTolerance)) << shape.dim;

    const std::uint32_t parts = backend().tables().gram_parts(shape);
    const kernels::Buffer<double> gram(backend(), shape.offset(shape.stride()));
    const kernels::Buffer<float> part_sums(backend(), parts * gram.size());
    backend().tables().gram({rows.data(), shape, parts, part_sums.data(), gram.data()});
    const std::vector<double> sums = gram.to_host();
    for (std::uint32_t i = 0; i < shape.dim; ++i) {
      for (std::uint32_t j = i; j < shape.dim; ++j) {
        double sum = 0;
        for (NodeId node = 0; node < shape.nodes; ++node)
          sum += double{table.row(node)[i]} * table.row(node)[j];
        ASSERT_NEAR(sums[shape.offset(i) + j], sum, kFloatTolerance * shape.nodes / shape.dim)
            << shape.dim;
      }
    }
  }
}

TEST_P(SpectralStarts, MatchTheReference) {
  // The ridge changes the orthonormal columns a little, and the reference has none.
  constexpr double kRidgeTolerance = 5e-3;
  for (const int kind : {0, 1, 2, 3}) {
    const Graph graph = generate_rmat(
        {.nodes = 100, .edges = 250, .weighted = kind % 2 == 1, .directed = kind >= 2});
    const reference::Table random = to_reference(start_of(graph, 10, Start::random));
    EXPECT_TRUE(
        rows_match(start_of(graph, 10), reference::spectral_start(graph, random), kRidgeTolerance))
        << kind;
  }
}

TEST_P(SpectralStarts, GiveUnitRowsToGraphsWithFewerDirectionsThanColumns) {
  for (const Graph& graph :
       {graph_of(2, {{0, 1}}), star(30), star(5, true), graph_of(6, {{0, 1}, {2, 3}, {4, 5}}),
        graph_of(3, {{0, 1}, {1, 2}}, {}, true)}) {
    for (const std::uint32_t dim : {1, 40}) {
      for (const reference::Vector& row : to_reference(start_of(graph, dim)))
        EXPECT_NEAR(reference::norm(row), 1, 1e-4);
    }
  }
  EXPECT_EQ(reference::norm(to_reference(start_of(kite(true, true), 40))[8]), 0);
}

TEST_P(SpectralStarts, FindCommunitiesBeforeAnyTraining) {
  const std::vector<Edge> edges = community_edges(240, 6, 1200);
  std::vector<Edge> two_sided = edges;
  for (Edge& edge : two_sided) edge.target += 240;
  for (const Graph& graph :
       {graph_of(240, edges), graph_of(240, edges, {}, true), graph_of(480, two_sided)}) {
    EXPECT_GT(share_beside_their_own(start_of(graph, 16), 240, 6), 0.95);
  }
}

TEST_P(SpectralStarts, KeepClassesApartThatLinkOnlyToEachOtherIfPairsAreOneStep) {
  std::vector<Edge> edges = community_edges(240, 6, 1200);
  for (Edge& edge : edges) edge.target ^= 1;
  const Graph graph = graph_of(240, edges);
  for (SkipGramOptions options :
       {SkipGramOptions{.window = 1},
        {.model = Method::line2, .adversary = Adversary::none, .batch = 4000}}) {
    options.dim = 16;
    options.epochs = 1;
    options.start = Start::spectral;
    EXPECT_GT(share_beside_their_own(train(context(), graph, options).vectors, 240, 6), 0.95);
  }
}

TEST_P(SpectralStarts, AreNotTakenOverByManySmallCliques) {
  std::vector<Edge> edges = community_edges(480, 4, 2400);
  NodeId nodes = 480;
  for (; nodes < 480 + 30 * 8; ++nodes) {
    for (NodeId other = nodes / 8 * 8; other < nodes; ++other) edges.push_back({other, nodes});
  }
  EXPECT_GT(share_beside_their_own(start_of(graph_of(nodes, edges), 16), 480, 4), 0.95);
}

TEST_P(SpectralStarts, ResumeFromWithinTheStartToTheSameBytes) {
  const Graph graph = graph_of(60, community_edges(60, 3, 200));
  for (const Method model : {Method::deepwalk, Method::line1}) {
    const Scratch scratch;
    const SkipGramOptions options{.model = model,
                                  .adversary = Adversary::none,
                                  .dim = 8,
                                  .epochs = 1,
                                  .batch = 2000,
                                  .start = Start::spectral};
    int reports = 0;
    EXPECT_THROW(train(context(), graph, options,
                       {.progress = [&](const Progress&) { return ++reports < 4; },
                        .checkpoint = scratch / "model"}),
                 Cancelled);
    EXPECT_TRUE(same_bytes(
        train(context(), graph, options, {.checkpoint = scratch / "model", .resume = true}).vectors,
        train(context(), graph, options).vectors));
  }
}

TEST_P(SpectralStarts, AreTheDefaultWhereTheyHelp) {
  const Graph graph = generate_planted({.nodes = 2000, .mean_degree = 6}).graph;
  const auto resolved = [&](const SkipGramOptions& asked, const WarmStart* init = nullptr) {
    SkipGramOptions options;
    const auto look = [&](const Progress& progress) {
      options = progress.options;
      return false;
    };
    EXPECT_THROW(train(context(), graph, asked, {.progress = look, .init = init}), Cancelled);
    return std::pair{options.start, options.epochs};
  };
  using ::testing::Pair;
  EXPECT_THAT(resolved({}), Pair(Start::spectral, 2));
  EXPECT_THAT(resolved({.dim = 32}), Pair(Start::spectral, 4));
  EXPECT_THAT(resolved({.model = Method::line2}), Pair(Start::spectral, 3));
  EXPECT_THAT(resolved({.start = Start::random}), Pair(Start::random, 10));
  EXPECT_THAT(resolved({.dim = 16}), Pair(Start::random, 10));
  EXPECT_THAT(resolved({.preset = Preset::paper}), Pair(Start::random, 12));
  const WarmStart init{graph.names(), random_table(2000, 128, 1)};
  EXPECT_EQ(resolved({}, &init).first, Start::random);
  EXPECT_THAT([&] { train(context(), graph, {.start = Start::spectral}, {.init = &init}); },
              throws<OptionError>("no effect with init"));
}

TEST_P(SpectralStarts, SmoothingDoesNotMakeAHubsNeighborsAlike) {
  constexpr NodeId kHub = 400;
  std::vector<Edge> edges = community_edges(kHub, 20, 500);
  for (NodeId node = 0; node < kHub; ++node) edges.push_back({node, kHub});
  const Graph graph = graph_of(kHub + 1, edges);
  const auto mean_cosine_of_strangers = [&](float smoothing) {
    const reference::Table rows = to_reference(train(context(), graph,
                                                     {.dim = 32,
                                                      .epochs = 1,
                                                      .length = 2,
                                                      .rate = 1e-9F,
                                                      .smoothing = smoothing,
                                                      .start = Start::random})
                                                   .vectors);
    double sum = 0;
    for (NodeId node = 0; node + 1 < kHub; ++node)
      sum += reference::dot(rows[node], rows[node + 1]);
    return sum / kHub;
  };
  EXPECT_LT(mean_cosine_of_strangers(0.8F), mean_cosine_of_strangers(0) + 0.1);
}

}  // namespace
}  // namespace advgpu::test
