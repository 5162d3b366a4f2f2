#include "advgpu/predict.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/sides.hpp"
#include "advgpu/split.hpp"
#include "tests/support/graphs.hpp"

namespace advgpu::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

LinkPredictor predictor_of(const Graph& graph, const PredictorOptions& options = {},
                           unsigned threads = 0) {
  Context context({.device = Device::cpu, .threads = threads});
  return {context, graph, options};
}

Graph communities_of_twenty(std::size_t nodes) {
  return generate_planted({.nodes = nodes, .communities = nodes / 20, .mean_degree = 8}).graph;
}

/// Each user has chosen some of the items of its own group. Users and items share their numbers.
Graph users_and_items(NodeId users, NodeId items, NodeId groups) {
  Names names;
  for (NodeId i = 0; i < users; ++i) names.push_back(sided_name(Side::left, std::to_string(i)));
  for (NodeId i = 0; i < items; ++i) names.push_back(sided_name(Side::right, std::to_string(i)));
  std::mt19937 random(1);
  std::vector<Edge> edges;
  for (NodeId user = 0; user < users; ++user) {
    for (NodeId item = user % groups; item < items; item += groups) {
      if (random() % 3 == 0) edges.push_back({user, users + item});
    }
  }
  return {std::move(names), edges};
}

bool has_edge(const Graph& graph, NodeId source, NodeId target) {
  return std::ranges::binary_search(graph.neighbors(source), target);
}

double recall_on(const Split& split, const LinkPredictor& predictor) {
  std::vector<Edge> wanted = split.test.edges;
  for (const auto [source, target] : split.test.edges) wanted.push_back({target, source});
  return evaluate_ranking(predictor.rank(), wanted).recall;
}

/// Each node lists k distinct new links in order, or else all that are possible.
void expect_sound_lists(const Graph& graph, const std::vector<RankedLink>& links, std::size_t k) {
  const std::vector<Side> sides = node_sides(graph);
  auto next = links.begin();
  for (NodeId node = 0; node < graph.node_count(); ++node) {
    std::set<NodeId> open;
    for (NodeId other = 0; other < graph.node_count(); ++other) {
      const bool possible = sides.empty() ? other != node : sides[other] != sides[node];
      if (possible && !has_edge(graph, node, other)) open.insert(other);
    }
    const std::size_t length = std::min(k, open.size());
    for (std::size_t rank = 1; rank <= length; ++rank, ++next) {
      ASSERT_TRUE(next != links.end() && next->node == node && next->rank == rank) << node;
      ASSERT_EQ(open.erase(next->neighbor), 1) << node << " to " << next->neighbor;
      ASSERT_TRUE(std::isfinite(next->score) && (rank == 1 || next->score <= next[-1].score));
    }
  }
  EXPECT_TRUE(next == links.end());
}

TEST(Predict, ProposesPopularItemsToUsersWhoEachHaveOneEdge) {
  constexpr NodeId kItems = 30;
  Names names;
  std::vector<Edge> edges;
  for (NodeId item = 0; item < kItems; ++item)
    names.push_back(sided_name(Side::right, std::to_string(item)));
  // The first item is a hub of 2,000 users, and the others have ever fewer.
  for (NodeId item = 0; item < kItems; ++item) {
    for (NodeId user = 0; user <= 2000 / ((item + 1) * (item + 1)); ++user) {
      edges.push_back({static_cast<NodeId>(names.size()), item});
      names.push_back(sided_name(Side::left, std::to_string(edges.size())));
    }
  }
  const LinkPredictor predictor = predictor_of({std::move(names), edges});
  EXPECT_FALSE(predictor.held_out());
  const std::vector<RankedLink> links = predictor.rank({.k = 2, .nodes = {{edges.back().source}}});
  ASSERT_EQ(links.size(), 2);
  EXPECT_THAT((std::set{links[0].neighbor, links[1].neighbor}), ElementsAre(0, 1));
}

TEST(Predict, ListsOnlyNewLinksAndAsManyAsArePossible) {
  std::vector<Edge> complete(900);
  for (NodeId i = 0; i < 900; ++i) complete[i] = {i / 30, i % 30};
  for (const Graph& graph :
       {kite(false, false), kite(true, true), graph_of(2, {{0, 1}}), graph_of(30, complete),
        star(300, true), users_and_items(60, 45, 3), communities_of_twenty(200),
        generate_rmat({.nodes = 150, .weighted = true, .directed = true})}) {
    SCOPED_TRACE(graph.node_count());
    const LinkPredictor predictor = predictor_of(graph);
    for (const std::uint32_t k : {1U, 20U, kMaxNewLinks}) {
      expect_sound_lists(graph, predictor.rank({.k = k}), k);
    }
  }
}

TEST(Predict, GivesATinyGraphFixedWeightsThatCloseItsTriangles) {
  const Graph graph =
      graph_of(8, {{0, 1}, {0, 2}, {1, 2}, {1, 3}, {2, 3}, {3, 4}, {4, 5}, {5, 6}, {6, 7}});
  const LinkPredictor predictor = predictor_of(graph);
  EXPECT_FALSE(predictor.held_out());
  EXPECT_EQ(predictor.rank({.k = 1, .nodes = {{0}}}).at(0).neighbor, 3);
}

TEST(Predict, FollowsTheHeavierEdge) {
  for (const NodeId heavy : {1, 2}) {
    std::vector<float> weights(4, 1);
    weights[heavy - 1] = 20;
    const Graph graph = graph_of(5, {{0, 1}, {0, 2}, {1, 3}, {2, 4}}, weights);
    EXPECT_EQ(predictor_of(graph).rank({.k = 1, .nodes = {{0}}}).at(0).neighbor, heavy + 2);
  }
}

TEST(Predict, FindsHeldOutEdgesAboutAsWellAsItSays) {
  const Split split = split_edges(communities_of_twenty(1000));
  const LinkPredictor predictor = predictor_of(split.train);
  const HeldOutRecall said = predictor.held_out().value_or(HeldOutRecall());
  // A tenth of the edges join two communities at random, and cannot be found.
  EXPECT_GT(recall_on(split, predictor), 85);
  EXPECT_NEAR(said.predictor, recall_on(split, predictor), 5);
  EXPECT_GT(said.predictor, said.paths);
  EXPECT_LT(said.popularity, 5);
}

TEST(Predict, ScoresAtChanceOnARandomGraph) {
  const Split split = split_edges(generate_rmat({.nodes = 1024, .edges = 10'000, .skew = 0.5}));
  const LinkPredictor predictor = predictor_of(split.train);
  // Chance is 20 of about 1,000 nodes, and the deviation of each mean is about 0.45.
  EXPECT_NEAR(recall_on(split, predictor), 2, 1.4);
  EXPECT_NEAR(predictor.held_out().value_or(HeldOutRecall()).predictor, 2, 1.4);
}

TEST(Predict, RecommendsItemsOfAUsersOwnGroup) {
  const Graph graph = users_and_items(200, 300, 10);
  for (const RankedLink& link : predictor_of(graph).rank({.k = 5})) {
    ASSERT_EQ(link.node % 10, link.neighbor % 10) << link.node << " to " << link.neighbor;
  }
}

TEST(Predict, KnowsWhichWayEdgesGo) {
  // Ten layers form a ring, and each edge leads from one layer to the next.
  std::mt19937 random(1);
  std::vector<Edge> edges;
  for (NodeId i = 0; i < 300 * 10; ++i) {
    const NodeId source = i / 10;
    edges.push_back({source, static_cast<NodeId>(random() % 30 * 10 + (source + 1) % 10)});
  }
  const LinkPredictor predictor = predictor_of(graph_of(300, edges, {}, true));
  const std::vector<RankedLink> links = predictor.rank({.k = 5});
  const auto forward = [](const RankedLink& link) {
    return link.neighbor % 10 == (link.node + 1) % 10;
  };
  EXPECT_GT(std::ranges::count_if(links, forward), 0.99 * static_cast<double>(links.size()));
  const RankedLink best = predictor.top(1).at(0);
  EXPECT_LT(predictor.score({{{best.neighbor, best.node}}})[0], best.score - 3);
}

TEST(Predict, LinksANodeWithoutEdgesByItsFeatures) {
  const PlantedGraph planted =
      generate_planted({.nodes = 300, .communities = 10, .mean_degree = 5});
  std::vector<Edge> edges;
  Matrix<float> features(310, 10);
  for (NodeId node = 0; node < 300; ++node) {
    for (const NodeId other : planted.graph.neighbors(node)) edges.push_back({node, other});
    features.row(node)[planted.community[node]] = 1;
  }
  std::vector<NodeId> newcomers(10);
  std::iota(newcomers.begin(), newcomers.end(), 300);
  for (const NodeId node : newcomers) features.row(node)[node - 300] = 1;
  const LinkPredictor predictor =
      predictor_of(graph_of(310, edges), {.features = {std::as_const(features).view()}});
  for (const RankedLink& link : predictor.rank({.k = 5, .nodes = newcomers})) {
    EXPECT_EQ(features.row(link.neighbor)[link.node - 300], 1) << link.node;
  }
}

TEST(Predict, GivesScoresThatAreOddsAndTheBestOfThemAsTheTop) {
  const Split split = split_edges(communities_of_twenty(300));
  const LinkPredictor predictor = predictor_of(split.train);
  std::vector<Edge> pairs;
  for (NodeId i = 0; i < 300 * 300; ++i) {
    const Edge pair{i / 300, i % 300};
    if (pair.source < pair.target && !has_edge(split.train, pair.source, pair.target)) {
      pairs.push_back(pair);
    }
  }
  const std::vector<float> scores = predictor.score(pairs);
  double expected_links = 0;
  std::multimap<float, Edge, std::greater<>> by_score;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    expected_links += 1 / (1 + std::exp(-scores[i]));
    by_score.emplace(scores[i], pairs[i]);
  }
  EXPECT_NEAR(expected_links / static_cast<double>(split.test.edges.size()), 1, 0.3);

  auto next = by_score.begin();
  const std::vector<RankedLink> top = predictor.top(50);
  ASSERT_EQ(top.size(), 50);
  for (std::uint32_t rank = 1; rank <= 50; ++rank, ++next) {
    EXPECT_EQ(top[rank - 1],
              RankedLink({next->second.source, rank, next->second.target, next->first}));
  }
  EXPECT_THAT(predictor.score({{{top[0].neighbor, top[0].node}, {7, 7}}}),
              ElementsAre(top[0].score, kLowestLinkScore));
}

TEST(Predict, GivesTheSameBytesAtAnyThreadCountAndInAnyCompany) {
  const Graph graph = communities_of_twenty(300);
  const LinkPredictor alone = predictor_of(graph, {}, 1);
  const LinkPredictor shared = predictor_of(graph, {.k = 5}, 3);
  const std::vector<RankedLink> links = alone.rank();
  std::vector<RankedLink> meanwhile;
  std::jthread other([&] { meanwhile = shared.top(30); });
  EXPECT_EQ(shared.rank(), links);
  other.join();
  EXPECT_EQ(meanwhile, alone.top(30));
  EXPECT_THAT(shared.rank({.k = 2, .nodes = {{9, 4}}}),
              ElementsAre(links[180], links[181], links[80], links[81]));
  EXPECT_NE(predictor_of(graph, {.seed = 2}).rank(), links);
}

TEST(Predict, ReportsItsProgressAndCanBeStopped) {
  const Graph graph = communities_of_twenty(100);
  std::vector<double> heard;
  const LinkPredictor predictor = predictor_of(graph, {.progress = [&](double fraction) {
                                                 heard.push_back(fraction);
                                                 return true;
                                               }});
  EXPECT_TRUE(std::ranges::is_sorted(heard) && heard.front() == 0 && heard.back() == 1);
  EXPECT_THROW(predictor_of(graph, {.progress = [](double done) { return done < 0.5; }}),
               Cancelled);
  EXPECT_THROW(predictor.rank({.progress = [](double) { return false; }}), Cancelled);
}

TEST(Predict, RefusesBadInput) {
  EXPECT_THAT([] { predictor_of(graph_of(3, {})); },
              ThrowsMessage<InputError>(HasSubstr("no edges")));
  const Graph graph = kite(false, false);
  const Matrix<float> features(8, 2);
  EXPECT_THAT([&] { predictor_of(graph, {.features = {features.view()}}); },
              ThrowsMessage<InputError>(HasSubstr("8 rows")));
  const SparseMatrix beyond{2, {0, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {2}, {1}};
  EXPECT_THAT([&] { predictor_of(graph, {.features = {beyond.view()}}); },
              ThrowsMessage<InputError>(HasSubstr("below 2")));
  const LinkPredictor predictor = predictor_of(graph);
  EXPECT_THROW(predictor.rank({.k = 0}), OptionError);
  EXPECT_THROW(predictor.rank({.k = kMaxNewLinks + 1}), OptionError);
  EXPECT_THROW(predictor.top(0), OptionError);
  EXPECT_THROW(predictor.rank({.nodes = {{9}}}), InputError);
  EXPECT_THROW(predictor.score({{{0, 9}}}), InputError);
}

TEST(Ranking, IsScoredByEachNodesOwnHeldOutEdges) {
  const std::vector<RankedLink> links{{0, 1, 9}, {0, 2, 5}, {0, 3, 6}, {0, 4, 7},
                                      {1, 1, 5}, {1, 2, 5}, {3, 1, 5}};
  const std::vector<Edge> held_out{{0, 5}, {0, 6}, {0, 7}, {0, 8}, {1, 5}, {1, 5}, {2, 5}};
  const RankScores scores = evaluate_ranking(links, held_out, 3);
  const double second = 1 / std::log2(3);
  EXPECT_NEAR(scores.recall, 100 * (0.5 + 1) / 3, 1e-9);
  EXPECT_NEAR(scores.ndcg, 100 * ((second + 0.5) / (1 + second + 0.5) + 1) / 3, 1e-9);
  EXPECT_NEAR(scores.mrr, 100 * (0.5 + 1) / 3, 1e-9);
  EXPECT_EQ(scores.nodes, 3);
  EXPECT_EQ(scores.unranked_nodes, 1);
  EXPECT_THROW(evaluate_ranking(links, {}), InputError);
  EXPECT_THROW(evaluate_ranking({{{0, 1, 5}, {0, 1, 6}}}, held_out), InputError);
}

}  // namespace
}  // namespace advgpu::test
