#include <random>

#include "advgpu/generate.hpp"
#include "advgpu/read_graph.hpp"
#include "advgpu/train.hpp"
#include "host/src/skip_gram/rotation.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using ::testing::ElementsAreArray;

/// The kite with its nodes in reverse order, an edge for the isolated one, and a new one in front.
Graph grown_kite() {
  const Graph old = kite(false, false);
  Names names;
  for (const char* name : {"new", "8", "7", "6", "5", "4", "3", "2", "1", "0"})
    names.push_back(name);
  std::vector<Edge> edges{{0, 9}, {0, 8}, {1, 2}};
  for (NodeId node = 0; node < 9; ++node) {
    for (const NodeId other : old.neighbors(node)) edges.push_back({9 - node, 9 - other});
  }
  return {names, edges};
}

std::vector<SkipGramOptions> both_trainers() {
  return {{.dim = 12, .epochs = 2},
          {.adversary = Adversary::iadvt, .dim = 12, .epochs = 2, .length = 3, .batch = 16},
          {.model = Method::line1, .dim = 12, .epochs = 2, .batch = 500}};
}

double mean_cosine(const Matrix<float>& a, const Matrix<float>& b) {
  const reference::Table first = to_reference(a);
  const reference::Table second = to_reference(b);
  double sum = 0;
  double count = 0;
  for (std::size_t row = 0; row < first.size(); ++row) {
    if (reference::norm(first[row]) == 0) continue;
    sum += reference::dot(reference::unit(first[row]), reference::unit(second[row]));
    ++count;
  }
  return sum / count;
}

class WarmStarts : public BackendTest {
 protected:
  Scratch scratch;
};
ADVGPU_BACKEND_SUITE(WarmStarts);

TEST_P(WarmStarts, FrozenNodesKeepTheirVectorsByNameAndTheRestTrain) {
  for (SkipGramOptions options : both_trainers()) {
    for (const bool raw : {false, true}) {
      options.raw = raw;
      const Graph old = kite(false, false);
      WarmStart vectors_alone{
          old.names(), train(context(), old, options, {.checkpoint = scratch / "old"}).vectors};
      const WarmStart whole = read_warm_start(scratch / "old");
      for (const WarmStart* init : {&std::as_const(vectors_alone), &whole}) {
        Matrix<float> contexts(10, 12);
        const Model model =
            train(context(), grown_kite(), options,
                  {.context_vectors = contexts.view(), .init = init, .freeze = true});
        for (NodeId node = 0; node < 8; ++node) {
          EXPECT_THAT(model.vectors.row(9 - node),
                      ElementsAreArray(vectors_alone.vectors.row(node)))
              << to_json(options);
          if (init != &whole) continue;
          EXPECT_THAT(contexts.row(9 - node), ElementsAreArray(whole.contexts.row(node)));
        }
        for (const NodeId node : {0, 1}) {
          EXPECT_GT(reference::norm(to_reference(model.vectors)[node]), 0);
        }
      }
    }
  }
}

TEST_P(WarmStarts, ResumeToTheSameBytesAndRefuseAnotherStart) {
  const SkipGramOptions options = both_trainers()[0];
  const WarmStart init{Names::numbered(9), random_table(9, 12, 1)};
  TrainControl control{.init = &init, .freeze = true};
  const Model whole = train(context(), grown_kite(), options, control);
  control.checkpoint = scratch / "part";
  control.resume = true;
  control.progress = [](const Progress& progress) { return progress.history.empty(); };
  EXPECT_THROW(train(context(), grown_kite(), options, control), Cancelled);
  control.progress = nullptr;
  control.freeze = false;
  EXPECT_THAT([&] { train(context(), grown_kite(), options, control); },
              throws<InputError>("another choice of init and freeze"));
  control.freeze = true;
  EXPECT_TRUE(same_bytes(train(context(), grown_kite(), options, control).vectors, whole.vectors));
}

TEST_P(WarmStarts, ResumeToTheSameBytesAroundTheEpochThatFitsTheContexts) {
  const SkipGramOptions options{.dim = 12, .epochs = 3};
  const WarmStart init{Names::numbered(12), random_table(12, 12, 1)};
  const Model whole = train(context(), grown_kite(), options, {.init = &init});
  EXPECT_EQ(whole.warm_nodes, 9);
  EXPECT_EQ(whole.dropped_nodes, 3);
  TrainControl control{.checkpoint = scratch / "part", .resume = true, .init = &init};
  for (const std::size_t epochs : {0, 1, 2}) {
    control.progress = [&](const Progress& progress) { return progress.history.size() < epochs; };
    EXPECT_THROW(train(context(), grown_kite(), options, control), Cancelled);
  }
  control.progress = nullptr;
  for (const char* run : {"unfinished", "finished"}) {
    EXPECT_TRUE(same_bytes(train(context(), grown_kite(), options, control).vectors, whole.vectors))
        << run;
  }
}

TEST_P(WarmStarts, FindTheRotationBetweenTwoSetsOfRows) {
  for (const auto& [rows, dim] : {std::pair{60, 11}, {3, 20}, {5, 1}}) {
    Matrix<float> from = random_table(rows, dim, 1);
    Matrix<float> to(rows, dim);
    for (int row = 0; row < rows; ++row) {
      for (int i = 0; i < dim; ++i) to.row(row)[(i + 3) % dim] = -from.row(row)[i];
    }
    Matrix<float> axes(dim, dim);
    for (int i = 0; i < dim; ++i) axes.row(i)[i] = 1;
    const Matrix<float> rotation = closest_rotation(from, to);
    for (Matrix<float>* table : {&from, &axes}) rotate_rows(backend(), rotation, table->view());
    EXPECT_TRUE(rows_match(from, to_reference(to), 1e-4)) << dim;
    const reference::Table turned = to_reference(axes);
    for (int i = 0; i < dim; ++i) {
      for (int j = 0; j < dim; ++j)
        EXPECT_NEAR(reference::dot(turned[i], turned[j]), i == j ? 1 : 0, 1e-5) << dim;
    }
  }
}

TEST_P(WarmStarts, StayInTheSpaceOfAnUnchangedGraph) {
  if (simulated()) GTEST_SKIP() << "too many tiles to simulate";
  const auto check = [&](const Graph& graph, SkipGramOptions options) {
    const WarmStart init{graph.names(), train(context(), graph, options).vectors};
    options.seed = 2;
    EXPECT_GT(mean_cosine(init.vectors, train(context(), graph, options, {.init = &init}).vectors),
              0.95)
        << to_json(options);
  };
  check(generate_rmat({.nodes = 400, .edges = 6000}), {.dim = 32});
  check(generate_planted({.nodes = 400, .mixing = 0.3}).graph, {.dim = 32, .raw = true});
  check(generate_rmat({.nodes = 400, .edges = 600}), {.model = Method::line2, .dim = 32});
  if (data_folder().empty()) return;
  check(read_graph(data_folder() / "wikipedia-pos/edges.tsv"), {});
}

TEST_P(WarmStarts, FromRawVectorsAreNotSmoothedUnlessAsked) {
  if (simulated()) GTEST_SKIP() << "too many tiles to simulate";
  const Graph graph = generate_rmat({.nodes = 400, .edges = 6000});
  const WarmStart init{graph.names(), train(context(), graph, {.raw = true}).vectors};
  const Model model = train(context(), graph, {.seed = 2}, {.init = &init});
  EXPECT_EQ(model.options.smoothing, 0);
  EXPECT_GT(mean_cosine(init.vectors, model.vectors), 0.95);
  const SkipGramOptions asked{.epochs = 1, .smoothing = 0.5F};
  EXPECT_EQ(train(context(), graph, asked, {.init = &init}).options.smoothing, 0.5F);
}

TEST_P(WarmStarts, GiveNewItemsTheirShareOfFrozenUsersNearestItems) {
  if (simulated()) GTEST_SKIP() << "too many tiles to simulate";
  constexpr NodeId kUsers = 100;
  constexpr NodeId kOld = 1000;
  constexpr NodeId kNodes = 1100;
  std::mt19937 random(1);
  std::vector<Edge> edges;
  for (NodeId item = kUsers; item < kNodes; ++item) {
    for (int rating = 0; rating < 6; ++rating) {
      edges.push_back({static_cast<NodeId>(random() % 20 * 5 + item % 5), item});
    }
  }
  const Graph graph = graph_of(kNodes, edges);
  std::erase_if(edges, [&](Edge edge) { return edge.target >= kOld; });
  const Graph old = graph_of(kOld, edges);
  for (const Method model : {Method::deepwalk, Method::line2}) {
    const SkipGramOptions options{.model = model, .dim = 32};
    const WarmStart init{old.names(), train(context(), old, options).vectors};
    const reference::Table rows =
        to_reference(train(context(), graph, options, {.init = &init, .freeze = true}).vectors);
    int new_and_nearest = 0;
    for (NodeId user = 0; user < kUsers; ++user) {
      const auto nearest = std::ranges::max_element(
          rows.begin() + kUsers, rows.end(), {},
          [&](const auto& row) { return reference::dot(row, rows[user]); });
      new_and_nearest += nearest - rows.begin() >= kOld ? 1 : 0;
    }
    EXPECT_LT(new_and_nearest, 20) << "a tenth of the items are new";
  }
}

TEST_P(WarmStarts, ThatDoNotFitAreRefused) {
  const auto run = [&](const WarmStart& init) {
    return [&] { train(context(), kite(false, false), {.dim = 4}, {.init = &init}); };
  };
  Names strangers;
  strangers.push_back("ann");
  EXPECT_THAT(run({strangers, random_table(1, 4, 1)}), throws<InputError>("none of the nodes"));
  strangers.push_back("ann");
  EXPECT_THAT(run({strangers, random_table(2, 4, 1)}),
              throws<InputError>("two nodes have the name"));
  EXPECT_THAT(run({Names::numbered(9), random_table(9, 5, 1)}),
              throws<OptionError>("5 dimensions"));
  EXPECT_THAT(run({Names::numbered(9), random_table(8, 4, 1)}), throws<InputError>("9 by 4"));
  EXPECT_THAT(run({Names::numbered(9), random_table(9, 4, 1, 1e30)}),
              throws<InputError>("too large"));
  EXPECT_THAT([&] { train(context(), kite(false, false), {}, {.freeze = true}); },
              throws<OptionError>("without init"));
}

TEST_P(WarmStarts, PlaceNewNodesInTheOldSpaceInFewerEpochs) {
  if (simulated()) GTEST_SKIP() << "too many tiles to simulate";
  constexpr NodeId kOld = 270;
  const PlantedGraph planted =
      generate_planted({.nodes = 300, .communities = 3, .mean_degree = 10, .mixing = 0.05});
  std::vector<Edge> old_edges;
  for (NodeId node = 0; node < kOld; ++node) {
    for (const NodeId other : planted.graph.neighbors(node)) {
      if (other < kOld) old_edges.push_back({node, other});
    }
  }
  const Graph old = graph_of(kOld, old_edges);
  WarmStart init{old.names(), train(context(), old, {.dim = 32, .seed = 5}).vectors};
  const reference::Table before = to_reference(init.vectors);
  for (float& value : init.vectors.values()) value *= 1e-4F;
  for (const auto& [adversary, freeze] : {std::pair{Adversary::advt, false},
                                          {Adversary::advt, true},
                                          {Adversary::iadvt, false},
                                          {Adversary::iadvt, true}}) {
    const Model model = train(context(), planted.graph, {.adversary = adversary, .dim = 32},
                              {.init = &init, .freeze = freeze});
    EXPECT_LE(model.options.epochs, 4);
    const reference::Table after = to_reference(model.vectors);
    for (NodeId node = 0; node < 300; ++node) {
      const auto nearest = std::ranges::max_element(before, {}, [&](const reference::Vector& row) {
        return reference::dot(row, after[node]);
      });
      EXPECT_EQ(planted.community[nearest - before.begin()], planted.community[node]) << node;
      EXPECT_GT(reference::dot(*nearest, after[node]), 0.7) << node;
    }
  }
}

}  // namespace
}  // namespace advgpu::test
