#include "tests/reference/walks.hpp"

#include <set>

#include "advgpu/generate.hpp"
#include "advgpu/tiles.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/chi_square.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using reference::Distribution;

Matrix<NodeId> take_walks(Context& context, const Graph& graph, const WalkOptions& options,
                          std::size_t count, std::size_t length) {
  Matrix<NodeId> walks(count, length);
  random_walks(context, options, PreparedGraph(context, graph), walks.view());
  return walks;
}

Matrix<NodeId> take_tiles(Context& context, const Graph& graph, const WalkOptions& options,
                          std::size_t count) {
  Matrix<NodeId> tiles(count, kTileColumns);
  sample_tiles(context, options, PreparedGraph(context, graph), tiles.view());
  return tiles;
}

class Walks : public BackendTest {
 protected:
  ::testing::AssertionResult follows_law(const Graph& graph, const WalkLaw& law) {
    const Matrix<NodeId> walks = take_walks(context(), graph, {.law = law}, 3000, 21);
    std::map<Edge, Distribution> counts;
    for (std::size_t index = 0; index < walks.rows(); ++index) {
      const auto walk = walks.row(index);
      for (std::size_t i = 1; i < walk.size(); ++i) {
        ++counts[{i > 1 && walk[i - 1] != kNoNode ? walk[i - 2] : kNoNode, walk[i - 1]}][walk[i]];
      }
    }
    ChiSquare test;
    for (const auto& [state, found] : counts) {
      test.add(found, state.target == kNoNode
                          ? Distribution{{kNoNode, 1}}
                          : reference::next_node_law(graph, law, state.source, state.target));
    }
    return test.fits();
  }
};

ADVGPU_BACKEND_SUITE(Walks);

TEST_P(Walks, FollowTheExactLawAndMaskDeadEnds) {
  for (const bool weighted : {false, true}) {
    for (const bool directed : {false, true}) {
      for (const WalkLaw& law : {WalkLaw{}, {.p = 0.5F, .q = 2}, {.p = 3, .q = 0.25F}}) {
        EXPECT_TRUE(follows_law(kite(weighted, directed), law))
            << weighted << directed << " p " << law.p;
      }
    }
  }
}

TEST_P(Walks, FollowTheLawAtExtremePAndQ) {
  const Graph clique =
      generate_planted({.nodes = 7, .communities = 1, .mean_degree = 5.5, .mixing = 0}).graph;
  for (const WalkLaw& law : {WalkLaw{.p = 1e4F, .q = 1e4F},
                             {.p = 1, .q = 1e-4F},
                             {.p = 1e-4F, .q = 1e-4F},
                             {.p = 1e4F, .q = 1},
                             {.p = 0.02F, .q = 40}}) {
    EXPECT_TRUE(follows_law(kite(true, false), law)) << law.p << " " << law.q;
    EXPECT_TRUE(follows_law(kite(true, true), law)) << law.p << " " << law.q;
    EXPECT_TRUE(follows_law(clique, law)) << law.p << " " << law.q;
  }
}

TEST_P(Walks, FollowNode2vecPlus) {
  for (const float q : {1e-3F, 0.2F, 5.0F, 1e3F}) {
    for (const bool directed : {false, true}) {
      EXPECT_TRUE(follows_law(kite(true, directed), {.p = 2, .q = q, .plus = true})) << q;
    }
  }
}

TEST_P(Walks, RestartAtTheGivenRate) {
  const Graph ring = graph_of(5, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}}, {}, true);
  const Matrix<NodeId> walks = take_walks(context(), ring, {.law = {.restart = 0.3F}}, 4000, 4);
  Distribution distances;
  for (std::size_t i = 0; i < walks.rows(); ++i) ++distances[(walks.row(i)[3] + 5 - i % 5) % 5];
  ChiSquare test;
  test.add(distances, {{0, 0.3}, {1, 0.3 * 0.7}, {2, 0.3 * 0.49}, {3, 0.343}});
  EXPECT_TRUE(test.fits());
}

TEST_P(Walks, LeaveAHubOfAMillionByWeight) {
  constexpr NodeId kLeaves = 1'000'000;
  const Matrix<NodeId> walks =
      take_walks(context(), star(kLeaves, true), {.first_walk = 1}, 2000, 21);
  Distribution counts;
  for (std::size_t i = 0; i < walks.rows(); ++i) {
    for (std::size_t step = 2; step < 21; step += 2) {
      const NodeId leaf = walks.row(i)[step];
      ++counts[(leaf - 1) / (kLeaves / 10) * 3 + leaf % 3];
    }
  }
  Distribution law;
  for (NodeId cell = 0; cell < 30; ++cell) law[cell] = (1 + cell % 3) / 60.0;
  ChiSquare test;
  test.add(counts, law);
  EXPECT_TRUE(test.fits());
}

// A sampler that scanned the hub at each step would take about 10^10 operations here.
TEST_P(Walks, ExtremePAndQDoNotStallAtAHub) {
  constexpr NodeId kLeaves = 100'000;
  const Graph graph = star(kLeaves);
  for (const WalkLaw& law : {WalkLaw{.q = 1e4F}, {.q = 1e-4F}, {.p = 1e-4F}, {.p = 1e4F}}) {
    const Matrix<NodeId> walks =
        take_walks(context(), graph, {.law = law, .first_walk = 1}, 1000, 41);
    double returns = 0;
    for (std::size_t i = 0; i < walks.rows(); ++i) {
      for (std::size_t step = 2; step < 41; step += 2) {
        returns += walks.row(i)[step] == walks.row(i)[step - 2] ? 1 : 0;
      }
    }
    const double expected = 20000 / (1 + (kLeaves - 1.0) * law.p / law.q);
    EXPECT_NEAR(returns, expected, 4 * std::sqrt(expected) + 1);
  }
}

TEST_P(Walks, DependOnTheirNumberAndNotOnTheDeviceOrBatch) {
  const Graph graph = generate_rmat({.nodes = 300, .weighted = true, .directed = true});
  const WalkOptions options{.law = {.p = 0.3F, .q = 4, .restart = 0.1F}, .seed = 9, .epoch = 2};
  Context one_thread({.device = Device::cpu, .threads = 1});
  const Matrix<NodeId> all = take_walks(one_thread, graph, options, 333, 19);
  EXPECT_TRUE(same_bytes(take_walks(context(), graph, options, 333, 19), all));
  EXPECT_TRUE(same_bytes(take_tiles(context(), graph, options, 310),
                         take_tiles(one_thread, graph, options, 310)));

  WalkOptions later = options;
  later.first_walk = 200;
  EXPECT_THAT(take_walks(context(), graph, later, 1, 19).row(0),
              ::testing::ElementsAreArray(all.row(200)));
  later = options;
  ++later.epoch;
  EXPECT_FALSE(same_bytes(take_walks(context(), graph, later, 333, 19), all));
}

// The CPU takes node2vec's attempts in stages, many walks at a time, and the GPU one by one.
TEST_P(Walks, OfEverySecondOrderLawAreTheSameOnBothBackEnds) {
  Context one_thread({.device = Device::cpu, .threads = 1});
  for (const bool weighted : {false, true}) {
    for (const bool directed : {false, true}) {
      const Graph graph = generate_rmat({.nodes = 300, .weighted = weighted, .directed = directed});
      for (const WalkLaw& law : {WalkLaw{.p = 0.5F, .q = 2, .plus = weighted},
                                 {.p = 2, .q = 0.25F, .plus = weighted},
                                 {.p = 0.02F, .q = 40}}) {
        EXPECT_TRUE(same_bytes(take_tiles(context(), graph, {.law = law}, 600),
                               take_tiles(one_thread, graph, {.law = law}, 600)))
            << weighted << directed << " p " << law.p;
      }
    }
  }
}

TEST_P(Walks, StartWhereTheyAreTold) {
  const Graph graph = kite(false, false);
  const PreparedGraph prepared(context(), graph);
  std::vector<NodeId> starts{8, 3, 3, kNoNode};
  Matrix<NodeId> wide(4, 5);
  random_walks(context(), {}, prepared, {wide.values().data(), 4, 2, 5}, {starts.data(), 4, 1});
  EXPECT_THAT(wide.row(0), ::testing::ElementsAre(8, kNoNode, 0, 0, 0));
  EXPECT_EQ(wide.row(2)[0], 3);
  EXPECT_EQ(wide.row(3)[0], kNoNode);
  starts[1] = 9;
  EXPECT_THAT([&] { random_walks(context(), {}, prepared, wide.view(), {starts.data(), 4, 1}); },
              throws<InputError>("row 1 of starts"));
  EXPECT_NO_THROW(random_walks(context(), {}, prepared, {nullptr, 0, 5}));
}

TEST_P(Walks, AnEpochOfTilesStartsOnceAtEachNode) {
  const Matrix<NodeId> tiles = take_tiles(context(), kite(false, false), {}, 12);
  std::multiset<NodeId> starts;
  for (std::size_t i = 0; i < tiles.rows(); ++i) {
    starts.insert(tiles.row(i)[0]);
    if (tiles.row(i)[0] == kNoNode) {
      EXPECT_THAT(tiles.row(i), ::testing::Each(kNoNode));
    }
  }
  EXPECT_THAT(starts,
              ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, kNoNode, kNoNode, kNoNode, kNoNode));
}

TEST_P(Walks, TilesOfADirectedGraphGoBothWaysByWeight) {
  const Graph graph = kite(true, true);
  const PreparedGraph prepared(context(), graph);
  Distribution into_three;
  Distribution negatives;
  Matrix<NodeId> tiles(9, kTileColumns);
  for (std::uint32_t epoch = 0; epoch < 300; ++epoch) {
    sample_tiles(context(), {.epoch = epoch}, prepared, tiles.view());
    for (std::size_t i = 0; i < tiles.rows(); ++i) {
      const auto tile = tiles.row(i);
      if (tile[0] == kNoNode) continue;
      for (const NodeId negative : tile.subspan(kTileWalk)) ++negatives[negative];
      for (std::size_t step = 1; step < kTileWalk && (tile[0] + epoch) % 2 == 1; ++step) {
        if (tile[step - 1] == 3) ++into_three[tile[step]];
      }
    }
  }
  ChiSquare negative_test;
  negative_test.add(negatives, reference::negative_law(graph));
  EXPECT_TRUE(negative_test.fits());
  ChiSquare reverse_test;
  reverse_test.add(into_three, {{0, 6.1 / 8.4}, {1, 0.6 / 8.4}, {2, 1.7 / 8.4}});
  EXPECT_TRUE(reverse_test.fits());
}

}  // namespace
}  // namespace advgpu::test
