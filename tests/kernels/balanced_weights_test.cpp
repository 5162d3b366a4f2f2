#include <numeric>
#include <set>

#include "advgpu/autoencoder.hpp"
#include "advgpu/generate.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/files.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

/// Three communities with light edges, to which a heavy edge or hubs can be added.
class WeightedCommunities {
 public:
  static constexpr NodeId kNodes = 300;

  WeightedCommunities() {
    for (NodeId node = 0; node < kNodes; ++node) {
      for (const NodeId other : planted_.graph.neighbors(node)) {
        // Either end may be the source, so that a directed graph has few dead ends.
        if ((node < other) == ((node + other) % 2 == 0)) edges_.push_back({node, other});
      }
    }
  }

  Graph with_heavy_edge(float weight, bool directed = false) const {
    std::vector<float> weights(edges_.size(), 1);
    weights[7] = weight;
    return graph_of(kNodes, edges_, weights, directed);
  }

  Graph with_hub(float weight, bool directed = false, NodeId hubs = 1) const {
    std::vector<Edge> edges = edges_;
    std::vector<float> weights(edges.size(), 1);
    for (NodeId hub = kNodes; hub < kNodes + hubs; ++hub) {
      for (NodeId node = 0; node < kNodes; ++node) edges.push_back({node, hub});
    }
    weights.resize(edges.size(), weight);
    return graph_of(kNodes + hubs, edges, weights, directed);
  }

  /// The share of nodes that are nearest to their own community's mean direction.
  double accuracy(const Matrix<float>& vectors) const {
    const reference::Table rows = to_reference(vectors);
    reference::Table centers(3, reference::Vector(vectors.columns()));
    for (NodeId node = 0; node < kNodes; ++node) {
      reference::Vector& center = centers[planted_.community[node]];
      center = reference::plus(center, 1, reference::unit(rows[node]));
    }
    double right = 0;
    for (NodeId node = 0; node < kNodes; ++node) {
      const auto nearest = std::ranges::max_element(centers, {}, [&](const auto& center) {
        return reference::dot(reference::unit(center), rows[node]);
      });
      right += nearest - centers.begin() == planted_.community[node] ? 1 : 0;
    }
    return right / kNodes;
  }

 private:
  PlantedGraph planted_ =
      generate_planted({.nodes = kNodes, .communities = 3, .mean_degree = 10, .mixing = 0.1});
  std::vector<Edge> edges_;
};

class BalancedWeights : public BackendTest {
 protected:
  static std::vector<float> weights_in(const ResidentGraph& graph, const kernels::GraphRef& edges) {
    std::vector<float> weights(graph.arcs());
    graph.backend().copy({weights.data(), edges.weights, weights.size() * sizeof(float)});
    return weights;
  }

  static ResidentGraph balanced(Context& context, const Graph& graph) {
    ResidentGraph resident(context.backend(), graph.view(), ResidentGraph::Trust::check);
    resident.balance_weights();
    return resident;
  }

  WeightedCommunities communities;
};
ADVGPU_BACKEND_SUITE(BalancedWeights);

TEST_P(BalancedWeights, TameAnyEdgeOrHubAndAreTheCpusToTheByte) {
  Context cpu({.device = Device::cpu, .threads = 1});
  for (const bool directed : {false, true}) {
    for (const Graph& graph :
         {communities.with_heavy_edge(3e38F, directed), communities.with_hub(30, directed),
          communities.with_hub(1e9F, directed), communities.with_hub(100, directed, 3)}) {
      const std::vector<float> given(graph.weights().begin(), graph.weights().end());
      ResidentGraph resident = balanced(context(), graph);
      std::vector<float> weights = weights_in(resident, resident.forward());
      const ResidentGraph on_cpu = balanced(cpu, graph);
      EXPECT_EQ(weights, weights_in(on_cpu, on_cpu.forward()));
      EXPECT_THAT(graph.weights(), ::testing::ElementsAreArray(given));
      const std::vector<float> reversed = weights_in(resident, resident.reverse());
      EXPECT_EQ(std::multiset(reversed.begin(), reversed.end()),
                std::multiset(weights.begin(), weights.end()));

      CsrView view = graph.view();
      view.weights = weights.data();
      EXPECT_NO_THROW(PreparedGraph(cpu, view)) << "they are positive, finite and symmetric";
      std::vector<double> strengths(graph.node_count());
      for (NodeId node = 0; node < graph.node_count(); ++node) {
        for (auto edge = graph.offsets()[node]; edge < graph.offsets()[node + 1]; ++edge) {
          for (const NodeId end : {node, graph.neighbors()[edge]}) strengths[end] += weights[edge];
        }
      }
      EXPECT_LT(std::ranges::max(strengths),
                0.25 * std::accumulate(strengths.begin(), strengths.end(), 0.0));
    }
  }
}

TEST_P(BalancedWeights, BringSeveralHubsDownToTheWeightOfOtherEdges) {
  for (const auto& [weight, hubs] : {std::pair{6.F, 3U}, {5.F, 5U}, {3.F, 10U}, {50.F, 10U}}) {
    const Graph graph = communities.with_hub(weight, false, hubs);
    const ResidentGraph resident = balanced(context(), graph);
    const std::vector<float> weights = weights_in(resident, resident.forward());
    const auto [lightest, heaviest] = std::ranges::minmax(weights);
    EXPECT_LT(heaviest / lightest, 1.1) << hubs << " hubs of weight " << weight;
  }
}

TEST_P(BalancedWeights, LeaveOrdinaryWeightsAsTheyAre) {
  const Graph graph = communities.with_hub(2);
  const ResidentGraph resident = balanced(context(), graph);
  EXPECT_THAT(weights_in(resident, resident.forward()),
              ::testing::ElementsAreArray(graph.weights()));
}

TEST_P(BalancedWeights, KeepCommunitiesThatAHeavyEdgeOrHubWouldDrown) {
  if (simulated()) GTEST_SKIP() << "too many steps to simulate";
  const auto accuracy = [&](const Graph& graph, const auto& options) {
    return communities.accuracy(train(context(), graph, options).vectors);
  };
  for (const Graph& graph : {communities.with_heavy_edge(1e9F), communities.with_hub(1e4F)}) {
    EXPECT_GT(accuracy(graph, SkipGramOptions{.dim = 16}), 0.97);
    EXPECT_GT(accuracy(graph, SkipGramOptions{.model = Method::line1, .dim = 16}), 0.97);
    EXPECT_GT(accuracy(graph, AutoencoderOptions{.model = Autoencoder::gae, .dim = 16}), 0.97);
  }
  EXPECT_LT(accuracy(communities.with_hub(1e4F),
                     SkipGramOptions{.dim = 16, .weights = Weights::as_given}),
            0.8);
  for (const Graph& graph :
       {communities.with_hub(1e4F, true), communities.with_hub(100, false, 5)}) {
    EXPECT_GT(accuracy(graph, SkipGramOptions{.dim = 16}), 0.97);
  }
}

TEST_P(BalancedWeights, GoWithAnEncoderAndLeaveThePublicKernelsAlone) {
  const Scratch scratch;
  const Graph graph = graph_of(5, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}}, {1, 1e6F, 1, 2, 1});
  const PreparedGraph prepared(context(), graph);
  const Matrix<float> features = random_table(5, 3, 1);
  for (const Weights weights : {Weights::balanced, Weights::as_given}) {
    const AutoencoderModel model =
        train_autoencoder(context(), prepared, {.dim = 4, .epochs = 2, .weights = weights},
                          {{features.view()}}, {.checkpoint = scratch / "checkpoint"});
    write_encoder(scratch / "encoder", model.encoder);
    for (const char* file : {"checkpoint", "encoder"}) {
      const Encoder encoder = read_encoder(scratch / file);
      EXPECT_EQ(encoder.edge_weights, weights);
      EXPECT_TRUE(
          same_bytes(embed(context(), encoder, prepared, {features.view()}), model.vectors));
    }
  }
  Matrix<float> used(5, 3);
  Matrix<float> fresh(5, 3);
  propagate(context(), prepared, features.view(), used.view());
  propagate(context(), {context(), graph}, features.view(), fresh.view());
  EXPECT_TRUE(same_bytes(used, fresh));
}

}  // namespace
}  // namespace advgpu::test
