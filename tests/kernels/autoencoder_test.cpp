// Training and embedding, through the public interface.
#include "tests/reference/autoencoder.hpp"

#include "advgpu/autoencoder.hpp"
#include "advgpu/split.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/features.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"

namespace advgpu::test {
namespace {

/// Nodes are linked at random within each of four groups, by node % 4.
Graph four_groups(NodeId nodes, float weight = 0) {
  std::mt19937 random(1);
  std::vector<Edge> edges;
  std::vector<float> weights;
  for (NodeId i = 0; i < 4 * nodes; ++i) {
    edges.push_back({i / 4, static_cast<NodeId>(random() % (nodes / 4) * 4 + i / 4 % 4)});
    if (weight != 0) weights.push_back(weight * static_cast<float>(1 + i % 3));
  }
  return graph_of(nodes, edges, weights);
}

class Autoencoders : public BackendTest {
 public:
  const Split split = split_edges(four_groups(48), {.valid = 0.2});
  const Matrix<float> features = random_features(48, 12);
  const AutoencoderData data{{features.view()}, {split.valid.edges, split.valid.non_edges}};

  auto refuses(const AutoencoderOptions& options, const AutoencoderData& given) {
    return [=, this] { train(context(), split.train, options, given); };
  }
};

ADVGPU_BACKEND_SUITE(Autoencoders);

TEST_P(Autoencoders, LearnHeldOutLinksAndReportTheirAuc) {
  const AutoencoderOptions options{
      .model = Autoencoder::rwr_vgae, .dim = 8, .epochs = 15, .length = 4};
  // Within a group, nothing tells an edge from a non-edge.
  std::vector<Edge> across = split.valid.non_edges;
  std::erase_if(across, [](Edge pair) { return pair.source % 4 == pair.target % 4; });
  const LinkExamples validation{split.valid.edges, across};
  const AutoencoderModel model = train(context(), split.train, options, {{}, validation});
  ASSERT_EQ(model.history.size(), 15);
  EXPECT_EQ(model.epoch, 15);
  EXPECT_LT(model.history.back().reconstruction, model.history.front().reconstruction);
  EXPECT_GT(model.history.back().validation_auc, 98);
  EXPECT_NEAR(model.history.back().validation_auc,
              evaluate_links(model.vectors.view(), validation).auc, 1e-3);
}

TEST_P(Autoencoders, TiedScoresCountHalfAndBareNodesStayZero) {
  const Graph graph = graph_of(5, {{0, 1}, {1, 2}});
  const std::vector<Edge> edges{{0, 3}, {1, 4}};
  const std::vector<Edge> non_edges{{2, 3}, {3, 4}, {0, 4}};
  for (const Preset preset : {Preset::standard, Preset::paper}) {
    const AutoencoderModel model =
        train(context(), graph,
              AutoencoderOptions{.model = Autoencoder::vgae, .preset = preset, .epochs = 2},
              {{}, {edges, non_edges}});
    EXPECT_EQ(model.history.back().validation_auc, 50);
    EXPECT_THAT(to_reference(model.vectors)[3], ::testing::Each(0));
    EXPECT_TRUE(model.encoder.weights.empty());
  }
}

TEST_P(Autoencoders, ResumeToTheBytesOfAnUnbrokenRunAndRefuseAnotherRun) {
  const Scratch scratch;
  for (AutoencoderOptions options : std::vector<AutoencoderOptions>{
           {.model = Autoencoder::vgae, .rate = 0.3F, .patience = 2},
           {.preset = Preset::paper, .hidden = 4, .epochs = 3, .walks = 2, .patience = 3}}) {
    options.dim = 4;
    const AutoencoderModel whole =
        train(context(), split.train, options, data, {.checkpoint = scratch / "whole"});
    EXPECT_TRUE(
        same_bytes(read_encoder(scratch / "whole").weights.back(), whole.encoder.weights.back()));
    std::filesystem::remove(scratch / "broken");
    AutoencoderControl control{
        .progress = [](const auto&, const auto& history) { return history.size() < 2; },
        .checkpoint = scratch / "broken",
        .resume = true};
    EXPECT_THROW(train(context(), split.train, options, data, control), Cancelled);
    EXPECT_THAT([&] { read_encoder(scratch / "broken"); }, throws<InputError>("resume = true"));
    control.progress = nullptr;
    const Matrix<float> other = random_table(48, 12, 9);
    EXPECT_THAT(
        [&] { train(context(), split.train, options, {{other.view()}, data.validation}, control); },
        throws<InputError>("another set of features"));
    ++options.seed;
    EXPECT_THAT([&] { train(context(), split.train, options, data, control); },
                throws<InputError>("seed 1, not 2"));
    --options.seed;
    for (const char* run : {"resumed", "already finished"}) {
      const AutoencoderModel resumed = train(context(), split.train, options, data, control);
      EXPECT_TRUE(same_bytes(resumed.vectors, whole.vectors)) << run;
      EXPECT_EQ(resumed.history, whole.history);
      EXPECT_EQ(read_file(scratch / "broken"), read_file(scratch / "whole"));
    }
  }
}

TEST_P(Autoencoders, EarlyStoppingGoesBackToTheBestEpoch) {
  AutoencoderOptions options{
      .model = Autoencoder::gae, .dim = 8, .rate = 0.3F, .patience = 2, .final_rate = 0.3F};
  const AutoencoderModel stopped = train(context(), split.train, options, data);
  ASSERT_EQ(stopped.history.size(), stopped.epoch + 2);
  EXPECT_EQ(stopped.history[stopped.epoch - 1],
            std::ranges::max(stopped.history, {}, &AutoencoderEpoch::validation_auc));
  options.patience.reset();
  options.epochs = stopped.epoch;
  const AutoencoderModel plain = train(context(), split.train, options, {data.features});
  EXPECT_TRUE(same_bytes(stopped.vectors, plain.vectors));
  EXPECT_TRUE(same_bytes(stopped.encoder.weights[0], plain.encoder.weights[0]));
}

TEST_P(Autoencoders, TheSameOptionsGiveTheSameBytes) {
  const NodeId nodes = simulated() ? 24 : 1200;
  const Graph graph = four_groups(nodes, 1);
  const Matrix<float> dense = random_features(nodes, 20);
  const SparseMatrix sparse = to_sparse(dense);
  Context other({.device = GetParam(), .threads = 3});
  Context alone({.device = GetParam(), .threads = 1});
  for (const Preset preset : {Preset::standard, Preset::paper}) {
    const AutoencoderData given{preset == Preset::paper ? FeatureView{dense.view()}
                                                        : FeatureView{sparse.view()}};
    AutoencoderOptions options{
        .model = Autoencoder::rwr_vgae, .preset = preset, .dim = 8, .epochs = 3, .length = 3};
    const AutoencoderModel first = train(alone, graph, options, given);
    const AutoencoderModel second = train(other, graph.view(), first.options, given);
    EXPECT_TRUE(same_bytes(first.vectors, second.vectors));
    EXPECT_EQ(first.history, second.history);
    // The weights' unit does not matter.
    EXPECT_TRUE(
        same_bytes(first.vectors, train(other, four_groups(nodes, 1024), options, given).vectors));
    options.seed = 2;
    EXPECT_FALSE(same_bytes(first.vectors, train(other, graph, options, given).vectors));
  }
}

TEST_P(Autoencoders, AnEncoderEmbedsAGrownGraph) {
  const Graph grown = four_groups(60, 1);
  const Matrix<float> more = random_features(60, 12);
  for (const Preset preset : {Preset::standard, Preset::paper}) {
    AutoencoderOptions options{.model = Autoencoder::vgae, .preset = preset, .dim = 5, .epochs = 2};
    if (preset != Preset::paper) options.scale_features = options.keep_features = false;
    const AutoencoderModel model = train(context(), split.train, options, data);
    const Scratch scratch;
    write_encoder(scratch / "model", model.encoder);
    EXPECT_TRUE(same_bytes(
        embed(context(), read_encoder(scratch / "model"), {context(), split.train}, data.features),
        model.vectors));
    std::vector<reference::Table> weights;
    std::ranges::transform(model.encoder.weights, std::back_inserter(weights), to_reference);
    const bool paper = preset == Preset::paper;
    const reference::Table rows =
        paper ? to_reference(more) : reference::with_row_length(1, to_reference(more));
    EXPECT_TRUE(
        rows_match(embed(context(), model.encoder, {context(), grown}, {to_sparse(more).view()}),
                   reference::encode(reference::propagation(grown), rows, weights, paper).means,
                   kFloatTolerance));
  }
}

TEST_P(Autoencoders, AnEncoderRefusesOtherColumns) {
  const Names names = Names::numbered(12);
  Names swapped;
  for (std::size_t i = 0; i < 12; ++i) swapped.push_back(names[i ^ 1]);
  const AutoencoderModel model =
      train(context(), split.train, AutoencoderOptions{.model = Autoencoder::gae, .epochs = 1},
            {{features.view(), &names}});
  const auto embedding = [&](const Encoder& encoder, const FeatureView& view) {
    return [&] { embed(context(), encoder, {context(), split.train}, view); };
  };
  EXPECT_THAT(embedding(model.encoder, {features.view(), &swapped}),
              throws<InputError>("feature 1 is '1'"));
  EXPECT_THAT(embedding(model.encoder, {random_features(48, 3).view()}),
              throws<InputError>("trained on 12"));
  EXPECT_THAT(embedding(model.encoder, {}), throws<InputError>("needs the nodes' features"));
  EXPECT_THAT(embedding({}, data.features), throws<InputError>("trained without features"));
}

TEST_P(Autoencoders, FeaturesAndVectorsMayLieInTheContextsMemory) {
  const AutoencoderOptions options{.model = Autoencoder::gae, .dim = 5, .epochs = 2};
  const auto rows = resident(features.values());
  const kernels::Buffer<float> out(backend(), 240);
  const AutoencoderModel model =
      train(context(), split.train, options,
            {{MatrixView<const float>{rows.data(), 48, 12, 12, context().memory()}}},
            {.vectors = {out.data(), 48, 5, 5, context().memory()}});
  EXPECT_EQ(model.vectors.rows(), 0);
  EXPECT_TRUE(std::ranges::equal(out.to_host(),
                                 train(context(), split.train, options, data).vectors.values()));
}

TEST_P(Autoencoders, LargeGraphsTakeTheSampledDecoder) {
  for (const auto& [nodes, decoder] : {std::pair(kExactDecoderNodes, Decoder::exact),
                                       std::pair(kExactDecoderNodes + 1, Decoder::sampled)}) {
    std::optional<Decoder> chosen;
    const AutoencoderControl control{
        [&](const AutoencoderOptions& options, const auto& /*history*/) {
          chosen = options.decoder;
          return false;
        }};
    const AutoencoderOptions options{.model = Autoencoder::gae, .dim = 1};
    EXPECT_THROW(train(context(), graph_of(nodes, {{0, 1}}), options, {}, control), Cancelled);
    EXPECT_EQ(chosen, decoder);
  }
}

TEST_P(Autoencoders, OptionsThatWouldBeIgnoredAreRefused) {
  EXPECT_THAT(refuses({.hidden = 8}, data), throws<OptionError>("hidden has no effect"));
  EXPECT_THAT(refuses({.window = 8}, data), throws<OptionError>("the paper preset"));
  EXPECT_THAT(refuses({.model = Autoencoder::gae, .restart = 0.1F}, data),
              throws<OptionError>("rwr-gae"));
  EXPECT_THAT(refuses({.unit_features = true}, {}), throws<OptionError>("without features"));
  EXPECT_THAT(refuses({.patience = 3}, {}), throws<OptionError>("without validation edges"));
  EXPECT_THAT(refuses({.dim = 0}, {}), throws<OptionError>("dim must be"));
  EXPECT_THAT(refuses({.rate = NAN}, {}), throws<OptionError>("rate must be"));
}

TEST_P(Autoencoders, BadDataIsRefused) {
  const std::vector<Edge> seen{split.valid.edges[0], {0, split.train.neighbors(0)[0]}};
  const std::vector<Edge> outside{{0, 48}};
  EXPECT_THAT(refuses({}, {{}, {seen, split.valid.non_edges}}),
              throws<InputError>("edge number 2 is an edge of the training graph"));
  EXPECT_THAT(refuses({}, {{}, {split.valid.edges, outside}}),
              throws<InputError>("non-edge number 1 is outside"));
  EXPECT_THAT(refuses({}, {{}, {split.valid.edges}}),
              throws<InputError>("both edges and non-edges"));

  EXPECT_THAT(refuses({}, {{random_features(47, 3).view()}}),
              throws<InputError>("47 rows, for 48"));
  Matrix<float> bad(48, 3);
  EXPECT_THAT(refuses({}, {{to_sparse(bad).view()}}), throws<InputError>("all zero"));
  bad.row(7)[1] = INFINITY;
  EXPECT_THAT(refuses({}, {{std::as_const(bad).view()}}),
              throws<InputError>("row 7 of the features"));
  bad.row(7)[1] = NAN;
  const AutoencoderOptions unscaled{.scale_features = false};
  EXPECT_THAT(refuses(unscaled, {{std::as_const(bad).view()}}),
              throws<InputError>("row 7 of the features"));
  SparseMatrix sparse = to_sparse(bad);
  EXPECT_THAT(refuses(unscaled, {{sparse.view()}}), throws<InputError>("row 7 of the features"));
  sparse.indices[0] = 3;
  EXPECT_THAT(refuses({}, {{sparse.view()}}), throws<InputError>("stay below 3"));
}

TEST_P(Autoencoders, DivergenceAndCollapseAreErrors) {
  Matrix<float> scaled = random_features(48, 12);
  const AutoencoderOptions options{.model = Autoencoder::gae, .preset = Preset::paper, .epochs = 2};
  for (float& value : scaled.values()) value *= 1e-12F;
  EXPECT_THAT(refuses(options, {{std::as_const(scaled).view()}}),
              throws<TrainingError>("collapsed"));
  for (float& value : scaled.values()) value *= 1e30F;
  EXPECT_THAT(
      refuses({.model = Autoencoder::gae, .preset = Preset::paper, .epochs = 2, .rate = 1000},
              {{std::as_const(scaled).view()}}),
      throws<TrainingError>("diverged"));
}

TEST_P(Autoencoders, ReachThePublishedLinkScoreOnCora) {
  if (simulated()) GTEST_SKIP() << "too large to simulate";
  if (data_folder().empty()) GTEST_SKIP() << "ADVGPU_DATA is not set";
  const FeaturedGraph cora = read_features(data_folder() / "cora/features.mtx",
                                           read_graph(data_folder() / "cora/edges.tsv"));
  const Split parts = split_edges(cora.graph, {.valid = 0.05});
  const AutoencoderOptions options{
      .dim = 32, .epochs = 40, .decoder = Decoder::sampled, .length = 10};
  const AutoencoderModel model = train(context(), parts.train, options, {cora.features()});
  EXPECT_GT(evaluate_links(model.vectors.view(), {parts.test.edges, parts.test.non_edges}).auc,
            92.4);
}

}  // namespace
}  // namespace advgpu::test
