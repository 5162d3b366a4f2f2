// A whole epoch, against finite differences of the reference's loss.
#include "host/src/autoencoder/settings.hpp"
#include "host/src/autoencoder/trainer.hpp"
#include "tests/reference/autoencoder.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/features.hpp"
#include "tests/support/graphs.hpp"

namespace advgpu::test {
namespace {

class AutoencoderGradients : public BackendTest {
 public:
  Matrix<float> read(kernels::TableShape shape, const float* rows) {
    Matrix<float> matrix(shape.nodes, shape.dim);
    copy_out(backend(), rows, shape.stride(), matrix.view());
    return matrix;
  }

  reference::Table values_of(const Tensor& tensor) {
    return to_reference(read(tensor.shape, tensor.values));
  }

  std::vector<reference::WeightedPair> drawn(const DrawnPairs& sample, double weight) {
    std::vector<NodeId> sources(sample.size());
    std::vector<NodeId> targets(sample.size());
    backend().copy({sources.data(), sample.draw().sources, sample.size() * sizeof(NodeId)});
    backend().copy({targets.data(), sample.draw().targets, sample.size() * sizeof(NodeId)});
    std::vector<reference::WeightedPair> pairs;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      const NodeId flag = targets[i] & kernels::kNegativePair;
      if (targets[i] - flag == sample.draw().nodes) continue;
      pairs.push_back({sources[i] - flag, targets[i] - flag, flag == 0, weight});
    }
    return pairs;
  }

  /// Checks the exact decoder's gradient, and returns its error. Tensor cores round to bf16, so the
  /// reference takes that error on, and the layers behind it can be held to fp32.
  reference::Table decoder_rounding(const Graph& graph, const Matrix<float>& rows) {
    Matrix<float> gradient(rows.rows(), rows.columns());
    decoder_loss(context(), {}, {context(), graph}, rows.view(), gradient.view());
    const auto pairs = reference::decoder_pairs(graph, true);
    const auto [sums, scales] = reference::pairs_gradient(pairs, to_reference(rows));
    EXPECT_TRUE(rows_match(gradient, sums, tile_tolerance(), scales));
    reference::Table errors = to_reference(gradient);
    for (std::size_t i = 0; i < errors.size(); ++i)
      errors[i] = reference::plus(errors[i], -1, sums[i]);
    return errors;
  }

  /// `features` are the rows that the encoder should see. Walks make `walk_pairs` positives.
  void check_third_epoch(const Graph& graph, const AutoencoderOptions& asked,
                         const FeatureView& view, const reference::Table& features,
                         double walk_pairs) {
    const PreparedGraph prepared(context(), graph);
    const AutoencoderOptions options = resolve(asked, {view}, prepared.resident(context()));
    const ResidentFeatures resident(backend(), view, 9, options.unit_features.value_or(false));
    AutoencoderTrainer trainer(prepared.resident(context()), resident, options);
    trainer.run_epoch();
    trainer.run_epoch();
    std::vector<reference::Table> weights;
    for (const Tensor& layer : trainer.network().weights()) weights.push_back(values_of(layer));
    reference::Table contexts = values_of(trainer.contexts());
    const Tensor& output = trainer.decoded();
    Matrix<float> decoded_rows = read(output.shape, output.values);
    trainer.run_epoch();
    if (is_variational(options.model)) decoded_rows = read(output.shape, output.values);

    const bool exact = options.decoder == Decoder::exact;
    auto pairs = reference::decoder_pairs(graph, exact);
    if (const auto& negatives = trainer.reconstruction().negatives()) {
      const double weight = 0.5 / 5 / static_cast<double>(graph.node_count());
      std::ranges::copy(drawn(*negatives, weight), std::back_inserter(pairs));
    }
    std::vector<reference::WeightedPair> walks;
    if (const auto& loss = trainer.walks()) {
      walks = drawn(loss->pairs(), options.lambda.value_or(1) / walk_pairs);
    }
    const reference::Table propagation = reference::propagation(graph);
    const auto encode = [&] {
      return reference::encode(propagation, features, weights, options.preset == Preset::paper);
    };
    const reference::Encoded start = encode();
    const reference::Table sample = to_reference(decoded_rows);
    const reference::Table rounding =
        exact ? decoder_rounding(graph, decoded_rows) : reference::Table();
    const auto losses = [&] {
      const reference::Encoded now = encode();
      // The noise stays as it was drawn.
      reference::Table decoded = now.means;
      for (std::size_t i = 0; i < now.log_deviations.size(); ++i) {
        for (std::size_t k = 0; k < decoded[i].size(); ++k) {
          decoded[i][k] += (sample[i][k] - start.means[i][k]) *
                           std::exp(now.log_deviations[i][k] - start.log_deviations[i][k]);
        }
      }
      double tilt = 0;
      for (std::size_t i = 0; i < rounding.size(); ++i)
        tilt += reference::dot(rounding[i], decoded[i]);
      return reference::Vector{
          reference::pairs_loss(pairs, decoded, decoded),
          reference::pairs_loss(walks, now.means,
                                options.context_table == true ? contexts : now.means),
          reference::divergence(now), tilt};
    };

    const double tolerance = exact ? tile_tolerance() : kFloatTolerance;
    std::vector<AutoencoderEpoch> history;
    trainer.extend(history);
    const reference::Vector expected = losses();
    EXPECT_NEAR(history[2].reconstruction, expected[0], tolerance * expected[0]);
    EXPECT_NEAR(history[2].walks, expected[1], kFloatTolerance * expected[1]);
    // Its terms are about 1, and all but cancel.
    EXPECT_NEAR(history[2].divergence, expected[2], kFloatTolerance);
    const auto check = [&](const Tensor& tensor, reference::Table& table) {
      reference::Table gradient = reference::finite_differences(
          table, [&] { return reference::dot(losses(), {1, 1, 1, 1}); });
      double largest = 0;
      for (std::size_t row = 0; row < table.size(); ++row) {
        // A zero row has no direction, so no derivative: it must stay as it is.
        if (reference::norm(table[row]) == 0) gradient[row] = table[row];
        largest = std::max(largest, reference::norm(gradient[row]));
      }
      EXPECT_GT(largest, 1e-4);
      EXPECT_TRUE(rows_match(read(tensor.shape, tensor.gradient), gradient, kFloatTolerance,
                             reference::Vector(table.size(), largest)));
    };
    for (std::size_t i = 0; i < weights.size(); ++i)
      check(trainer.network().weights()[i], weights[i]);
    if (options.context_table == true) check(trainer.contexts(), contexts);
  }

  void check_every_model(AutoencoderOptions options, const FeatureView& view,
                         const reference::Table& features) {
    using enum Autoencoder;
    const bool paper = options.preset == Preset::paper;
    options.dim = 3;
    if (paper) options.hidden = 10;
    for (const Autoencoder model : {gae, vgae, rwr_gae, rwr_vgae}) {
      SCOPED_TRACE(static_cast<int>(model));
      options.model = model;
      if (model == rwr_gae) {
        options.length = 6;
        options.lambda = 0.7F;
        if (paper) options.walks = 4;
        if (paper) options.window = 2;
      }
      check_third_epoch(kite(true, false), options, view, features, paper ? 4 * 18 : 9 * 5);
    }
  }
};

ADVGPU_BACKEND_SUITE(AutoencoderGradients);

TEST_P(AutoencoderGradients, WithSparseFeatures) {
  const Matrix<float> features = random_features(9, 5);
  for (const Preset preset : {Preset::standard, Preset::paper}) {
    check_every_model({.preset = preset, .unit_features = true, .decoder = Decoder::sampled},
                      {to_sparse(features).view()},
                      reference::with_row_length(1, to_reference(features)));
  }
}

TEST_P(AutoencoderGradients, WithDenseFeatures) {
  const Matrix<float> features = random_features(9, 5);
  check_every_model({.decoder = Decoder::sampled}, {features.view()},
                    reference::with_row_length(1, to_reference(features)));
  check_every_model({.preset = Preset::paper, .unit_features = false}, {features.view()},
                    to_reference(features));
}

TEST_P(AutoencoderGradients, WithoutFeatures) {
  const reference::Table features = reference::identity(9);
  check_every_model({}, {}, features);
  check_every_model({.preset = Preset::paper, .decoder = Decoder::sampled}, {}, features);
}

TEST_P(AutoencoderGradients, TheWalksAreThePublicRestartWalks) {
  const Graph graph = kite(true, false);
  const PreparedGraph prepared(context(), graph);
  const ResidentFeatures none(backend(), FeatureSize(), 9);
  AutoencoderTrainer trainer(prepared.resident(context()), none,
                             resolve({.dim = 4, .seed = 7}, {.nodes = 9}));
  for (std::uint32_t epoch = 1; epoch <= 3; ++epoch) {
    trainer.run_epoch();
    Matrix<NodeId> walks(8, 30);
    random_walks(context(), {.law = {.restart = 0.15F}, .seed = 7, .epoch = epoch}, prepared,
                 walks.view());
    std::vector<Edge> expected;
    for (NodeId start = 0; start < 8; ++start) {
      for (const NodeId node : walks.row(start).subspan(1)) expected.push_back({start, node});
    }
    std::vector<Edge> found;
    if (const auto& loss = trainer.walks()) {
      for (const auto& [source, target, positive, weight] : drawn(loss->pairs(), 1)) {
        if (positive) found.push_back({static_cast<NodeId>(source), static_cast<NodeId>(target)});
      }
    }
    EXPECT_EQ(found, expected);
  }
}

TEST_P(AutoencoderGradients, EachEpochIsOneStepOfAdamWithDecayAtAFallingRate) {
  const Graph graph = kite(false, false);
  const PreparedGraph prepared(context(), graph);
  const Matrix<float> features = random_features(9, 5);
  const ResidentFeatures resident(backend(), {features.view()}, 9, true);
  AutoencoderTrainer trainer(prepared.resident(context()), resident,
                             resolve({.model = Autoencoder::gae,
                                      .dim = 3,
                                      .epochs = 5,
                                      .rate = 0.05F,
                                      .decay = 0.1F,
                                      .final_rate = 0.01F},
                                     {.nodes = 9, .features = 5}));
  const Tensor& layer = trainer.network().weights()[0];
  reference::Table weights = values_of(layer);
  reference::Table means(5, reference::Vector(3));
  reference::Table squares = means;
  for (int step = 1; step <= 5; ++step) {
    trainer.run_epoch();
    const Matrix<float> gradient = read(layer.shape, layer.gradient);
    for (std::size_t i = 0; i < 15; ++i) {
      double& weight = weights[i / 3][i % 3];
      const double slope = gradient.values()[i] + 0.1 * weight;
      const double mean = means[i / 3][i % 3] += 0.1 * (slope - means[i / 3][i % 3]);
      const double square = squares[i / 3][i % 3] +=
          0.001 * (slope * slope - squares[i / 3][i % 3]);
      weight -= (0.05 - 0.008 * (step - 1)) * mean / (1 - std::pow(0.9, step)) /
                (std::sqrt(square / (1 - std::pow(0.999, step))) + 1e-8);
    }
    EXPECT_TRUE(rows_match(read(layer.shape, layer.values), weights, kFloatTolerance)) << step;
  }
}

}  // namespace
}  // namespace advgpu::test
