#include <gmock/gmock.h>

#include "advgpu/autoencoder.hpp"
#include "advgpu/checkpoint.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/train.hpp"
#include "advgpu/vector_files.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Model train_on_cpu(const Graph& graph, const SkipGramOptions& options,
                   const TrainControl& control = {}, unsigned threads = 1) {
  Context context({.device = Device::cpu, .threads = threads});
  return train(context, graph, options, control);
}

TEST(CpuTraining, GivesTheSameBytesAtAnyThreadCount) {
  const Graph graph = generate_rmat({.nodes = 5000, .edges = 20000, .weighted = true});
  for (const SkipGramOptions& options : std::vector<SkipGramOptions>{
           {.dim = 24, .epochs = 2},
           {.adversary = Adversary::iadvt, .dim = 8, .epochs = 2, .length = 4, .q = 2}}) {
    const Model alone = train_on_cpu(graph, options);
    for (const unsigned threads : {2, 5}) {
      const Model model = train_on_cpu(graph, options, {}, threads);
      EXPECT_TRUE(same_bytes(model.vectors, alone.vectors)) << threads;
      EXPECT_EQ(model.history, alone.history);
    }
  }
}

TEST(CpuTraining, ResumesInsideAnEpochAtAnotherThreadCount) {
  const Scratch scratch;
  const Graph graph = generate_rmat({.nodes = 9000, .edges = 30000});
  for (const SkipGramOptions& options : std::vector<SkipGramOptions>{
           {.dim = 8, .epochs = 2},
           {.adversary = Adversary::iadvt, .dim = 8, .epochs = 2, .length = 4}}) {
    const Model whole = train_on_cpu(graph, options, {.checkpoint = scratch / "whole"});
    const auto stop_late = [](const Progress& progress) { return progress.fraction <= 0.5; };
    EXPECT_THROW(
        train_on_cpu(graph, options, {.progress = stop_late, .checkpoint = scratch / "part"}),
        Cancelled);
    EXPECT_EQ(Checkpoint(scratch / "part").history().size(), 1);
    EXPECT_THAT([&] { train_on_cpu(graph, options, {.checkpoint = scratch / "part"}); },
                ThrowsMessage<OptionError>(HasSubstr("add --resume")));
    const Model resumed =
        train_on_cpu(graph, options, {.checkpoint = scratch / "part", .resume = true}, 3);
    EXPECT_TRUE(same_bytes(resumed.vectors, whole.vectors));
    EXPECT_EQ(read_file(scratch / "part"), read_file(scratch / "whole"));
  }
}

TEST(CpuTraining, StopsAndResumesInsideTheSearchForDirections) {
  const Scratch scratch;
  const Graph graph = generate_rmat({.nodes = 2500, .edges = 8000});
  const SkipGramOptions options{.adversary = Adversary::iadvt, .dim = 4, .epochs = 2, .length = 2};
  TrainControl control{.progress = [](const Progress& now) { return !now.search; },
                       .checkpoint = scratch / "part",
                       .resume = true};
  EXPECT_THROW(train_on_cpu(graph, options, control), Cancelled);
  control.progress = nullptr;
  EXPECT_TRUE(same_bytes(train_on_cpu(graph, options, control).vectors,
                         train_on_cpu(graph, options, {}, 2).vectors));
}

TEST(CpuTraining, ProgressRisesThroughTheSearchForDirections) {
  const Graph graph = generate_rmat({.nodes = 5000, .edges = 10000});
  std::vector<double> fractions;
  std::vector<double> searched;
  const auto record = [&](const Progress& now) {
    fractions.push_back(now.fraction);
    if (now.search) searched.push_back(*now.search);
    return true;
  };
  train_on_cpu(graph, {.adversary = Adversary::iadvt, .dim = 4, .epochs = 2, .length = 2},
               {.progress = record});
  EXPECT_EQ(std::ranges::adjacent_find(fractions, std::greater_equal()), fractions.end());
  EXPECT_EQ(fractions.back(), 1);
  ASSERT_GE(searched.size(), 4);
  EXPECT_TRUE(std::ranges::is_sorted(searched));
  EXPECT_LT(searched.front(), 0.5);
  EXPECT_GT(searched.back(), 0.5);
}

TEST(CpuTraining, GivesUnitRowsAtAnyDimension) {
  for (const std::uint32_t dim : {1, 10, 100, 768, 1024}) {
    const reference::Table rows =
        to_reference(train_on_cpu(kite(false, false), {.dim = dim}).vectors);
    for (NodeId node = 0; node < 9; ++node)
      EXPECT_NEAR(reference::norm(rows[node]), node < 8 ? 1 : 0, 1e-5) << dim;
  }
}

TEST(CpuTraining, SmoothsALargeHubOverAnEvenSampleInEveryBlockOfRows) {
  const Graph graph = star(4200);
  SkipGramOptions options{.dim = 1024, .epochs = 1, .length = 2, .smoothing = 0};
  const reference::Table rows = to_reference(train_on_cpu(graph, options).vectors);
  reference::Table expected(rows.size(), rows[0]);
  expected[0].assign(1024, 0);
  for (NodeId leaf = 1; leaf <= 4200; leaf += 5)
    expected[0] = reference::plus(expected[0], 1, rows[leaf]);
  expected[0] = reference::unit(expected[0]);
  options.smoothing = 1;
  EXPECT_TRUE(rows_match(train_on_cpu(graph, options).vectors, expected, 5e-5));
}

TEST(CpuTraining, DeadEndsStretchTheEpochs) {
  // Even nodes walk along the edges and odd ones against, so 0, 1 and 2 take a step and 4 cannot.
  const Graph graph = graph_of(6, {{0, 1}, {2, 4}}, {}, true);
  EXPECT_EQ(train_on_cpu(graph, {.dim = 2}).options.epochs, std::round(10 * 40 / 1.75));
}

TEST(CpuTraining, OnlyUndirectedSparseGraphsGetTheWidestWindowAndRadius) {
  const std::vector<Edge> ring{{0, 1}, {1, 2}, {2, 3}, {3, 0}};
  const SkipGramOptions undirected = train_on_cpu(graph_of(4, ring), {.dim = 2}).options;
  EXPECT_EQ(undirected.window, 14);
  EXPECT_EQ(undirected.radius, 0.28F);
  const SkipGramOptions directed = train_on_cpu(graph_of(4, ring, {}, true), {.dim = 2}).options;
  EXPECT_EQ(directed.window, std::round(18 / std::sqrt(2)));
  EXPECT_NEAR(directed.radius.value_or(0), 0.32 * std::pow(2, -0.25), 1e-6);
}

TEST(CpuTraining, RefusesOptionsThatItWouldIgnore) {
  const std::vector<std::pair<SkipGramOptions, std::string>> mistakes{
      {{.dim = 1025}, "dim must be from 1 to 1024"},
      {{.window = 40}, "window must be from 1 to 39"},
      {{.window = 5, .length = 5}, "window must be from 1 to 4"},
      {{.rate = NAN}, "rate must be"},
      {{.epsilon = 1}, "epsilon has no effect on tiles"},
      {{.preset = Preset::paper, .radius = 0.1F}, "radius has no effect on pairs"},
      {{.adversary = Adversary::none, .lambda = 1}, "lambda has no effect"},
      {{.model = Method::deepwalk, .q = 2}, "q has no effect"},
      {{.model = Method::line2, .window = 2}, "window has no effect on LINE"},
      {{.raw = true, .smoothing = 0.5F}, "smoothing has no effect"},
      {{.q = 2, .plus = true}, "unweighted graph"},
      {{.epochs = 3, .clean_epochs = 3}, "no epoch for the adversary"},
      {{.adversary = Adversary::random, .clean_epochs = 0}, "set epsilon"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { train_on_cpu(kite(false, false), mistake.first); },
                ThrowsMessage<OptionError>(HasSubstr(mistake.second)));
  }
}

TEST(CpuTraining, DivergenceAndCollapseNameTheOptionToChange) {
  const Graph graph = generate_planted({.nodes = 200, .mean_degree = 8}).graph;
  const auto run = [&](const SkipGramOptions& options) {
    return [&, options] { train_on_cpu(graph, options); };
  };
  EXPECT_THAT(run({.model = Method::line2, .dim = 16, .rate = 100}),
              ThrowsMessage<TrainingError>(HasSubstr("--rate")));
  EXPECT_THAT(run({.preset = Preset::paper, .dim = 16, .batch = 128, .epsilon = 8}),
              ThrowsMessage<TrainingError>(HasSubstr("--epsilon")));
  if (data_folder().empty()) return;
  // This run's rows keep a quarter of their norm, but classify at chance.
  const Graph cora = read_graph(data_folder() / "cora-net/edges.tsv");
  EXPECT_THAT([&] { train_on_cpu(cora, {.preset = Preset::paper, .dim = 8, .epsilon = 0.9F}); },
              ThrowsMessage<TrainingError>(HasSubstr("collapsed")));
}

const SkipGramOptions kStoredOptions{
    .adversary = Adversary::iadvt, .dim = 4, .epochs = 3, .length = 6, .epsilon = 0.5F};

TEST(ModelFile, HoldsTheTablesNamesAndOptions) {
  const Scratch scratch;
  const Graph graph = kite(true, true);
  Matrix<float> contexts(9, 4);
  SkipGramOptions options = kStoredOptions;
  options.raw = true;
  const Model model = train_on_cpu(
      graph, options, {.context_vectors = contexts.view(), .checkpoint = scratch / "model"});
  const Checkpoint stored(scratch / "model");
  EXPECT_EQ(stored.names(), graph.names());
  EXPECT_EQ(stored.options(), model.options);
  EXPECT_EQ(stored.history(), model.history);
  EXPECT_THAT(stored.targets().row(5), ::testing::ElementsAreArray(model.vectors.row(5)));
  const reference::Model rows{to_reference(model.vectors), to_reference(contexts)};
  EXPECT_NEAR(2 * stored.score(std::vector<Edge>{{2, 6}})[0],
              reference::dot(rows.target[2], rows.context[6]) +
                  reference::dot(rows.target[6], rows.context[2]),
              1e-6);
  EXPECT_THROW(stored.score(std::vector<Edge>{{2, 9}}), InputError);
}

TEST(ModelFile, ExplainsANodeByItsNearestRowsWhenTheyFroze) {
  const Scratch scratch;
  const Graph graph = kite(true, false);
  const Model clean = train_on_cpu(
      graph, {.adversary = Adversary::none, .preset = Preset::paper, .dim = 4, .epochs = 2});
  train_on_cpu(graph,
               {.adversary = Adversary::iadvt,
                .preset = Preset::paper,
                .dim = 4,
                .epochs = 3,
                .clean_epochs = 2,
                .epsilon = 0.3F},
               {.checkpoint = scratch / "model"});
  const reference::Table rows = to_reference(clean.vectors);
  std::map<double, NodeId> by_distance;
  for (NodeId node = 1; node < 8; ++node)
    by_distance[reference::norm(reference::plus(rows[node], -1, rows[0]))] = node;
  const Checkpoint stored(scratch / "model");
  const std::vector<Influence> influences = stored.explain(0).as_target;
  ASSERT_EQ(influences.size(), 5);
  double squares = 0;
  for (const Influence& influence : influences) {
    const auto nearest = by_distance.lower_bound(influence.distance * (1 - 1e-5));
    EXPECT_EQ(nearest->second, influence.neighbor);
    EXPECT_LT(std::distance(by_distance.begin(), nearest), 5);
    squares += influence.weight * influence.weight;
  }
  EXPECT_NEAR(std::sqrt(squares), 0.3, 1e-6);
  EXPECT_TRUE(stored.explain(8).as_target.empty());
}

// Files of every released format stay readable. Never write these again; add one for a new format.
TEST(ModelFile, OfFormatOneOpensWholeAndResumes) {
  const Scratch scratch;
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  const Checkpoint pairs(formats / "v1-pairs.model");
  EXPECT_EQ(pairs.names()[4], "Zoë");
  EXPECT_EQ(pairs.options().adversary, Adversary::iadvt);
  EXPECT_EQ(pairs.history().size(), 3);
  EXPECT_EQ(pairs.explain(0).as_context.size(), 4);
  for (const std::string name : {"v1-pairs", "v1-tiles"}) {
    const Checkpoint stored(formats / (name + ".model"));
    const NamedVectors written = read_vectors(formats / (name + ".txt"));
    EXPECT_EQ(stored.names(), written.names);
    std::filesystem::copy(formats / (name + ".model"), scratch / name);
    const Model resumed = train_on_cpu(read_graph(formats / "edges.tsv"), stored.options(),
                                       {.checkpoint = scratch / name, .resume = true});
    EXPECT_TRUE(same_bytes(resumed.vectors, written.vectors));
  }
}

TEST(ModelFile, OfFormatOneResumesUnderTheDefaultsThatItBeganWith) {
  const Scratch scratch;
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  std::filesystem::copy(formats / "v1-tiles.model", scratch / "model");
  const SkipGramOptions stored = Checkpoint(scratch / "model").options();
  const Model resumed =
      train_on_cpu(read_graph(formats / "edges.tsv"), {.dim = stored.dim, .raw = true},
                   {.checkpoint = scratch / "model", .resume = true});
  EXPECT_EQ(resumed.options, stored);
  EXPECT_EQ(stored.weights, Weights::as_given);
  EXPECT_TRUE(same_bytes(resumed.vectors, read_vectors(formats / "v1-tiles.txt").vectors));
}

TEST(ModelFile, OfFormatOneResumesWithItsWeightsAsGivenAndItsWarmStartUnaligned) {
  const Scratch scratch;
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  Context context({.device = Device::cpu});
  const Graph graph = read_graph(formats / "heavy-edges.tsv");
  const auto written = [&](const char* name) {
    return to_reference(read_vectors(formats / name).vectors);
  };
  for (const char* name : {"v1-warm.model", "v1-gae.model"})
    std::filesystem::copy(formats / name, scratch / name);
  const WarmStart init = read_warm_start(formats / "v1-pairs.txt");
  const TrainControl warm{.checkpoint = scratch / "v1-warm.model", .resume = true, .init = &init};
  EXPECT_TRUE(
      rows_match(train(context, graph, {.dim = 3}, warm).vectors, written("v1-warm.txt"), 1e-5));
  const AutoencoderModel model =
      train(context, graph, AutoencoderOptions{.model = Autoencoder::gae, .dim = 4, .epochs = 3},
            {}, {.checkpoint = scratch / "v1-gae.model", .resume = true});
  EXPECT_TRUE(rows_match(model.vectors, written("v1-gae.txt"), 1e-5));
}

TEST(ModelFile, OfFormatOneHoldsAnEncoderThatStillEmbeds) {
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  Context context({.device = Device::cpu});
  const auto input = read_features(formats / "features.csv", read_graph(formats / "edges.tsv"));
  const Matrix<float> vectors = embed(context, read_encoder(formats / "v1-encoder.model"),
                                      {context, input.graph}, input.features());
  EXPECT_TRUE(
      rows_match(vectors, to_reference(read_vectors(formats / "v1-encoder.txt").vectors), 1e-5));
}

/// A checkpoint whose folder can be taken away and put back while a run goes on.
class LostCheckpoint : public ::testing::Test {
 protected:
  void SetUp() override { keep_folder(true); }

  bool keep_folder(bool kept) const {
    kept ? std::filesystem::create_directory(path.parent_path())
         : std::filesystem::remove_all(path.parent_path());
    return true;
  }

  Scratch scratch;
  std::filesystem::path path = scratch / "folder/model";
  Graph graph = kite(true, false);
  int failures = 0;
};

TEST_F(LostCheckpoint, AtTheEndThrowsWithTheSkipGramModel) {
  try {
    train_on_cpu(graph, kStoredOptions,
                 {.progress = [&](const Progress&) { return keep_folder(false); },
                  .checkpoint = path,
                  .return_contexts = true});
    FAIL() << "the failure was not reported";
  } catch (const CheckpointError<Model>& error) {
    EXPECT_THAT(error.what(), HasSubstr("folder/model"));
    const Model whole = train_on_cpu(graph, kStoredOptions, {.return_contexts = true});
    EXPECT_TRUE(same_bytes(error.model().vectors, whole.vectors));
    EXPECT_TRUE(same_bytes(error.model().context_vectors, whole.context_vectors));
  }
}

TEST_F(LostCheckpoint, AlongTheWayIsReportedAndTrainingGoesOn) {
  train_on_cpu(
      graph, kStoredOptions,
      {.progress = [&](const Progress& now) { return keep_folder(now.history.size() > 1); },
       .checkpoint = path,
       .checkpoint_every = 1,
       .save_failed = [&](const OutputError&) { ++failures; }});
  EXPECT_EQ(failures, 2);
  EXPECT_TRUE(Checkpoint(path).finished());
}

TEST_F(LostCheckpoint, LeavesAnAutoencoderItsVectorsAndEncoder) {
  Context context({.device = Device::cpu, .threads = 1});
  const Matrix<float> features = random_table(9, 5, 1);
  const AutoencoderOptions options{.dim = 4, .epochs = 3};
  try {
    train(context, graph, options, {{features.view()}},
          {.progress = [&](const auto&, const auto&) { return keep_folder(false); },
           .checkpoint = path,
           .checkpoint_every = 1,
           .save_failed = [&](const OutputError&) { ++failures; }});
    FAIL() << "the failure was not reported";
  } catch (const CheckpointError<AutoencoderModel>& error) {
    const AutoencoderModel whole = train(context, graph, options, {{features.view()}});
    EXPECT_TRUE(same_bytes(error.model().vectors, whole.vectors));
    EXPECT_TRUE(same_bytes(error.model().encoder.weights.at(0), whole.encoder.weights.at(0)));
  }
  EXPECT_EQ(failures, 2);
}

TEST(ModelFile, IsRefusedIfDamagedOrFromAnotherRun) {
  const Scratch scratch;
  const Graph graph = kite(true, false);
  train_on_cpu(graph, kStoredOptions, {.checkpoint = scratch / "model"});
  const std::string bytes = read_file(scratch / "model");
  for (std::size_t at = 0; at < bytes.size(); at += 997) {
    std::string flipped = bytes;
    flipped[at] ^= 4;
    EXPECT_THROW(Checkpoint(scratch.write("flipped", flipped)), InputError) << at;
    EXPECT_THROW(Checkpoint(scratch.write("cut", bytes.substr(0, at))), InputError) << at;
  }
  std::string later = bytes;
  later[16] = 2;
  EXPECT_THAT([&] { Checkpoint(scratch.write("later", later)); },
              ThrowsMessage<InputError>(HasSubstr("format version 2")));

  const TrainControl resume{.checkpoint = scratch / "model", .resume = true};
  EXPECT_THAT([&] { train_on_cpu(kite(false, false), kStoredOptions, resume); },
              ThrowsMessage<InputError>(HasSubstr("another graph")));
  SkipGramOptions other = kStoredOptions;
  other.seed = 7;
  EXPECT_THAT([&] { train_on_cpu(graph, other, resume); },
              ThrowsMessage<InputError>(HasSubstr("seed 1, not 7")));
  other = kStoredOptions;
  other.epochs.reset();
  EXPECT_THAT([&] { train_on_cpu(graph, other, resume); },
              ThrowsMessage<InputError>(HasSubstr("epochs 3, not")));
  EXPECT_EQ(read_file(scratch / "model"), bytes);
}

}  // namespace
}  // namespace advgpu::test
