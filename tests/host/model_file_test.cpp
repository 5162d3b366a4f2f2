#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "advgpu/autoencoder.hpp"
#include "advgpu/checkpoint.hpp"
#include "advgpu/errors.hpp"
#include "advgpu/train.hpp"
#include "advgpu/vector_files.hpp"
#include "tests/host/train_on_cpu.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const SkipGramOptions kStoredOptions{
    .adversary = Adversary::iadvt, .dim = 4, .epochs = 3, .length = 6, .epsilon = 0.5F};

TEST(ModelFile, HoldsTheTablesNamesAndOptions) {
  const Scratch scratch;
  const Graph graph = kite(false, true);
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
  // In and out, nodes 2 and 6 have 4 and 3 edges, and node 1 has the most.
  const double degrees = 0.75 * (std::log(4. / 6) + std::log(3. / 6));
  EXPECT_NEAR(2 * (stored.score(std::vector<Edge>{{2, 6}})[0] - degrees),
              reference::dot(rows.target[2], rows.context[6]) +
                  reference::dot(rows.target[6], rows.context[2]),
              1e-6);
  EXPECT_THROW(stored.score(std::vector<Edge>{{2, 9}}), InputError);
  EXPECT_TRUE(std::isfinite(stored.score(std::vector<Edge>{{2, 8}})[0]));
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
  const auto product = [&](NodeId a, NodeId b) {
    return std::inner_product(pairs.targets().row(a).begin(), pairs.targets().row(a).end(),
                              pairs.contexts().row(b).begin(), 0.0);
  };
  EXPECT_NEAR(2 * pairs.score(std::vector<Edge>{{0, 4}})[0], product(0, 4) + product(4, 0), 1e-6);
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

TEST(ModelFile, OfFormatOneIsSavedAgainInTheNewestFormatWithNothingLost) {
  const Scratch scratch;
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  std::filesystem::copy(formats / "v1-pairs.model", scratch / "model");
  const Checkpoint before(scratch / "model");
  const TrainControl stop{.progress = [](const Progress&) { return false; },
                          .checkpoint = scratch / "model",
                          .resume = true};
  const Graph graph = read_graph(formats / "edges.tsv");
  try {
    train_on_cpu(graph, before.options(), stop);
  } catch (const Cancelled&) {
    EXPECT_FALSE(before.finished());
  }
  EXPECT_EQ(read_file(scratch / "model")[16], 3);
  const Checkpoint after(scratch / "model");
  EXPECT_EQ(after.options(), before.options());
  EXPECT_EQ(after.history(), before.history());
  EXPECT_EQ(after.explain(0).as_context[0].weight, before.explain(0).as_context[0].weight);
  const Model resumed =
      train_on_cpu(graph, before.options(), {.checkpoint = scratch / "model", .resume = true});
  EXPECT_TRUE(same_bytes(resumed.vectors, read_vectors(formats / "v1-pairs.txt").vectors));
}

TEST(ModelFile, WithAnyByteChangedOrCutOffIsRefused) {
  const Scratch scratch;
  train_on_cpu(kite(true, false), {.dim = 2, .epochs = 2}, {.checkpoint = scratch / "model"});
  const std::string whole = read_file(scratch / "model");
  for (std::size_t place = 0; place < whole.size(); ++place) {
    std::string changed = whole;
    changed[place] ^= 0x40;
    EXPECT_THROW(Checkpoint(scratch.write("changed", changed)), InputError) << place;
    EXPECT_THROW(Checkpoint(scratch.write("cut", whole.substr(0, place))), InputError) << place;
  }
}

TEST(ModelFile, NamesTheGivenOptionThatKeepsItFromResuming) {
  const Scratch scratch;
  const Graph graph = kite(true, false);
  train_on_cpu(graph, {.adversary = Adversary::random, .dim = 2, .epochs = 3, .p = 2},
               {.checkpoint = scratch / "model"});
  const auto resuming = [&](const SkipGramOptions& options) {
    return [&, options] {
      train_on_cpu(graph, options, {.checkpoint = scratch / "model", .resume = true});
    };
  };
  SkipGramOptions options{
      .adversary = Adversary::random, .dim = 2, .epochs = 3, .length = 3, .p = 2};
  EXPECT_THAT(resuming(options), ThrowsMessage<InputError>(HasSubstr("with length 40, not 3")));
  options.length.reset();
  options.restart = 0.5F;
  EXPECT_THAT(resuming(options), ThrowsMessage<InputError>(HasSubstr("without restart")));
  options.restart.reset();
  options.p.reset();
  EXPECT_THAT(resuming(options), ThrowsMessage<InputError>(HasSubstr("with p 2, not 1")));
}

TEST(ModelFile, KeepsAnEncodersOwnLayers) {
  const Scratch scratch;
  Context context({.device = Device::cpu});
  const Graph graph = kite(false, false);
  const PreparedGraph prepared(context, graph);
  const Matrix<float> features = random_table(graph.node_count(), 3, 1);
  Encoder encoder{.layers = {Layer::weigh, Layer::propagate}};
  Matrix<float>& identity = encoder.weights.emplace_back(3, 3);
  for (std::size_t i = 0; i < 3; ++i) identity.row(i)[i] = 1;
  write_encoder(scratch / "encoder", encoder);
  Matrix<float> expected(graph.node_count(), 3);
  propagate(context, prepared, features.view(), expected.view());
  EXPECT_TRUE(same_bytes(
      embed(context, read_encoder(scratch / "encoder"), prepared, {features.view()}), expected));
  encoder.layers = {Layer::propagate, Layer::weigh};
  EXPECT_THAT([&] { write_encoder(scratch / "encoder", encoder); },
              ThrowsMessage<InputError>(HasSubstr("do not fit together")));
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

// Its table has a column of words, which that format's runs left out.
TEST(ModelFile, OfFormatTwoEmbedsAndResumesWithoutScalingOrKeptFeatures) {
  const Scratch scratch;
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  Context context({.device = Device::cpu});
  const auto input = read_features(formats / "clubs.csv", read_graph(formats / "edges.tsv"));
  const reference::Table written = to_reference(read_vectors(formats / "v2-encoder.txt").vectors);
  const auto embedded = [&](const std::filesystem::path& path) {
    return embed(context, read_encoder(path), {context, input.graph}, input.features());
  };
  EXPECT_TRUE(rows_match(embedded(formats / "v2-encoder.model"), written, 1e-5));
  for (const char* name : {"v2-stopped.model", "v2-encoder.model"}) {
    std::filesystem::copy(formats / name, scratch / name);
    const AutoencoderModel model =
        train(context, input.graph, AutoencoderOptions{.dim = 4, .epochs = 6}, {input.features()},
              {.checkpoint = scratch / name, .resume = true});
    EXPECT_TRUE(rows_match(model.vectors, written, 1e-4)) << name;
    EXPECT_TRUE(same_bytes(embedded(scratch / name), model.vectors)) << name;
  }
}

TEST(ModelFile, OfFormatThreeHoldsAnEncoderThatScalesAndKeepsItsFeatures) {
  const std::filesystem::path formats =
      std::filesystem::path(ADVGPU_SOURCE_DIR) / "tests/host/formats";
  Context context({.device = Device::cpu});
  const auto input = read_features(formats / "clubs.csv", read_graph(formats / "edges.tsv"));
  const Matrix<float> vectors = embed(context, read_encoder(formats / "v3-encoder.model"),
                                      {context, input.graph}, input.features());
  EXPECT_TRUE(
      rows_match(vectors, to_reference(read_vectors(formats / "v3-encoder.txt").vectors), 1e-5));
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

TEST(ModelFile, IsRefusedIfFromALaterReleaseOrAnotherRun) {
  const Scratch scratch;
  const Graph graph = kite(true, false);
  train_on_cpu(graph, kStoredOptions, {.checkpoint = scratch / "model"});
  const std::string bytes = read_file(scratch / "model");
  std::string later = bytes;
  later[16] = 4;
  EXPECT_THAT([&] { Checkpoint(scratch.write("later", later)); },
              ThrowsMessage<InputError>(HasSubstr("format version 4")));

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
