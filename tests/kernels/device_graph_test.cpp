#include "advgpu/device_graph.hpp"

#include <rapidcheck.h>

#include <numeric>

#include "advgpu/autoencoder.hpp"
#include "advgpu/generate.hpp"
#include "host/src/plans/resident_graph.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

/// All that a graph holds, in a form that compares and prints.
auto contents_of(const Graph& graph) {
  const auto listed = [](auto values) { return std::vector(values.begin(), values.end()); };
  return std::tuple(listed(graph.offsets()), listed(graph.neighbors()), listed(graph.weights()),
                    graph.self_loops(), graph.directed(), graph.node_count());
}

/// The library's message if `build` fails, or else nothing.
template <typename Build>
std::string error_of(Build build) try {
  build();
  return "";
} catch (const Error& error) {
  return error.what();
}

/// Edges in the context's memory, with each one's two ends side by side.
struct ResidentList {
  ResidentList(Context& context, const std::vector<Edge>& edges, const std::vector<float>& values)
      : pairs(kernels::Buffer<Edge>::copy_of(context.backend(), edges)),
        weights(kernels::Buffer<float>::copy_of(context.backend(), values)) {
    if (edges.empty()) return;
    view = {edges.size(),
            {&pairs.data()->source, 2, context.memory()},
            {&pairs.data()->target, 2, context.memory()},
            {weights.data(), 1, context.memory()}};
  }

  kernels::Buffer<Edge> pairs;
  kernels::Buffer<float> weights;
  EdgeListView view;
};

class DeviceGraphs : public BackendTest {
 protected:
  DeviceGraph build(std::size_t nodes, const std::vector<Edge>& edges,
                    const std::vector<float>& weights = {}, const GraphOptions& options = {}) {
    return {context(), nodes, ResidentList(context(), edges, weights).view, options};
  }

  /// Reads {0, 3}, {3, 1}, {2, 1} from a 2 × 3 array, in several layouts and both kinds of memory.
  template <typename Id>
  void expect_layouts_to_read() {
    const std::vector<Id> ids{0, 3, 2, 3, 1, 1};
    const std::vector<double> weights{0.1, -1, 2, -1, 3};
    const auto ids_there = resident(ids);
    const auto weights_there = resident(weights);
    const auto expected = contents_of(graph_of(4, {{0, 3}, {3, 1}, {2, 1}}, {0.1F, 2, 3}, true));
    for (const Memory memory : {Memory::host, context().memory()}) {
      const Id* const id = memory == Memory::host ? ids.data() : ids_there.data();
      const double* const weight = memory == Memory::host ? weights.data() : weights_there.data();
      const auto read = [&](const EdgeListView& list) {
        return contents_of(
            DeviceGraph(context(), count_nodes(context(), list), list, {true}).to_host());
      };
      EXPECT_EQ(read({3, {id, 1, memory}, {id + 3, 1, memory}, {weight, 2, memory}}), expected);
      EXPECT_EQ(read({3, {id + 2, -1, memory}, {id + 5, -1, memory}, {weights.data() + 4, -2}}),
                expected);
      EXPECT_EQ(read({3, {id + 4, 0, memory}, {id, 1, memory}}),
                contents_of(graph_of(4, {{1, 0}, {1, 3}, {1, 2}}, {}, true)));
    }
  }
};
ADVGPU_BACKEND_SUITE(DeviceGraphs);

// The sum of 2^60 and small weights depends on their order, and two of 3e38 overflow.
TEST_P(DeviceGraphs, OfAnyListEqualTheHostsOrFailInTheSameWords) {
  const auto weight = rc::gen::weightedElement<float>(
      {{9, 0}, {3, -0.0F}, {9, 1e-42F}, {50, 0.1F}, {50, 1}, {20, 100}, {9, 0x1p60F}, {5, 3e38F}});
  EXPECT_TRUE(rc::check([&](bool weighted, bool directed, bool unweighted) {
    const NodeId nodes = *rc::gen::element<NodeId>(1, 2, 4, 7, 8, 33);
    const auto node = rc::gen::resize(100, rc::gen::inRange<NodeId>(0, nodes));
    auto edges = *rc::gen::container<std::vector<Edge>>(rc::gen::construct<Edge>(node, node));
    auto weights = *rc::gen::container<std::vector<float>>(weighted ? edges.size() : 0, weight);
    for (int faults = *rc::gen::element(0, 0, 0, 0, 2); faults > 0 && !edges.empty(); --faults) {
      const std::size_t at = *rc::gen::inRange<std::size_t>(0, edges.size());
      if (weighted && *rc::gen::arbitrary<bool>()) {
        weights[at] = *rc::gen::element(-1.0F, NAN, INFINITY);
      } else {
        edges[at].target = *rc::gen::element(nodes, kNoNode);
      }
    }
    const GraphOptions options{directed, 1, *rc::gen::element(0.0F, 0.0F, 1.0F, 1.5F), unweighted};
    std::optional<Graph> expected;
    std::optional<DeviceGraph> found;
    const std::string error =
        error_of([&] { expected.emplace(Names::numbered(nodes), edges, weights, options); });
    RC_ASSERT(error_of([&] { found = build(nodes, edges, weights, options); }) == error);
    if (!expected || !found) return;
    RC_ASSERT(contents_of(found->to_host()) == contents_of(*expected));
    RC_ASSERT(found->edge_count() == expected->edge_count());
    RC_ASSERT(found->weighted() == expected->weighted());
  }));
}

TEST_P(DeviceGraphs, OfManyBlocksEqualTheHosts) {
  const NodeId nodes = simulated() ? 5'000 : 100'000;
  std::vector<Edge> edges(simulated() ? 6'000 : 500'000);
  std::vector<float> weights(edges.size());
  for (std::size_t at = 0; at < edges.size(); ++at) {
    kernels::RandomStream random({1}, at);
    // The low numbers are hubs, with many repeats.
    const auto node = [&] { return NodeId(random.bits() % nodes >> random.bits() % 16); };
    edges[at] = {node(), node()};
    weights[at] = static_cast<float>(random.bits() % 1000) / 7;
  }
  for (const bool directed : {false, true}) {
    EXPECT_TRUE(contents_of(build(nodes, edges, weights, {directed}).to_host()) ==
                contents_of(graph_of(nodes, edges, weights, directed)));
  }
}

TEST_P(DeviceGraphs, ReadEveryTypeAndStrideWhereverItLies) {
  expect_layouts_to_read<std::int64_t>();
  expect_layouts_to_read<std::uint64_t>();
  expect_layouts_to_read<std::int32_t>();
  expect_layouts_to_read<std::uint32_t>();
  EXPECT_EQ(count_nodes(context(), {}), 0);
  EXPECT_EQ(contents_of(DeviceGraph(context(), 0, {}).to_host()), contents_of(graph_of(0, {})));
}

TEST_P(DeviceGraphs, RefuseWhatWouldWrapRoundToANodeOrVanish) {
  const auto error = [&](auto source, double weight = 1) {
    const std::array<decltype(source), 2> sources{0, source};
    const std::array targets{1, 2};
    const EdgeListView list{2, {sources.data()}, {targets.data()}, {&weight, 0}};
    return error_of([&] { DeviceGraph(context(), 3, list); });
  };
  EXPECT_EQ(error(-1), "edge 1 joins nodes -1 and 2, but there are 3 nodes");
  EXPECT_THAT(error(std::int64_t{1} << 32), ::testing::HasSubstr("nodes 4294967296 and 2"));
  EXPECT_THAT(error(1, 1e-60), ::testing::HasSubstr("1e-60, which is too small for a float"));
  EXPECT_THAT(error(1, 1e60), ::testing::HasSubstr("edge 0 has the weight inf"));
  EXPECT_THAT([&] { DeviceGraph(context(), 3, {2}); }, throws<InputError>("no sources"));
  EXPECT_THAT([&] { DeviceGraph(context(), kMaxNodes + 1, {}); }, throws<InputError>("limit"));
  const std::array<std::int64_t, 2> ids{-5, std::int64_t{1} << 62};
  EXPECT_EQ(count_nodes(context(), {1, {&ids[0]}, {&ids[0]}}), 0);
  EXPECT_EQ(count_nodes(context(), {1, {&ids[0]}, {&ids[1]}}), kMaxNodes);
}

TEST_P(DeviceGraphs, TellWhetherEachEdgeWasListedBothWays) {
  const std::vector<Edge> both{{0, 1}, {2, 2}, {1, 0}, {0, 1}};
  EXPECT_TRUE(build(3, both).listed_both_ways());
  EXPECT_TRUE(build(3, both, {1, 5, 3.00001F, 2}).listed_both_ways());
  EXPECT_FALSE(build(3, both, {1, 5, 3.001F, 2}).listed_both_ways());
  EXPECT_FALSE(build(3, both, {1, 5, 0, 2}).listed_both_ways());
  EXPECT_FALSE(build(3, {{0, 1}, {1, 0}, {2, 1}, {2, 1}}).listed_both_ways());
  EXPECT_FALSE(build(3, both, {}, {.directed = true}).listed_both_ways());
}

TEST_P(DeviceGraphs, TrainBothFamiliesToTheBytesOfTheHostsGraph) {
  const std::vector<Edge> edges{{0, 1}, {1, 2}, {2, 0}, {1, 0}, {2, 3}, {3, 3}, {3, 4}};
  const std::vector<float> weights{1, 2, 3, 4, 500, 6, 7};
  const DeviceGraph built = build(6, edges, weights);
  const Graph graph = graph_of(6, edges, weights);
  EXPECT_EQ(built.view().memory, context().memory());
  const auto expect_same = [&](const auto& options) {
    EXPECT_TRUE(same_bytes(train(context(), built.view(), options).vectors,
                           train(context(), graph, options).vectors));
  };
  expect_same(SkipGramOptions{.dim = 8, .epochs = 1});
  expect_same(AutoencoderOptions{.model = Autoencoder::gae, .dim = 4, .epochs = 2});
}

TEST_P(DeviceGraphs, TakeAllTheirMemoryFromTheAllocatorAndLeakNoneIfItFails) {
  std::vector<Edge> edges(100);
  for (NodeId node = 0; node < 100; ++node) edges[node] = {node, (node * 7 + 1) % 100};
  const ResidentList list(context(), edges, std::vector<float>(edges.size(), 2));
  int left = 0;
  std::size_t held = 0;
  // The fixture's context owns the memory, and keeps it until the failing one has stopped.
  std::vector<kernels::Buffer<std::byte>> memory;
  const Allocator allocator{[&](std::size_t bytes, void* /*stream*/) -> void* {
                              if (left-- == 0) return nullptr;
                              held += bytes;
                              memory.emplace_back(backend(), bytes);
                              backend().wait();
                              return memory.back().data();
                            },
                            [&](void*, std::size_t bytes, void*) { held -= bytes; }};
  Context failing({.device = GetParam(), .allocator = allocator, .self_check = false});
  int failures = 0;
  for (bool done = false; !done;) {
    left = failures;
    try {
      const DeviceGraph graph(failing, 100, list.view);
      EXPECT_EQ(held, 101 * 8 + graph.edge_count() * 2 * 8);
      done = true;
    } catch (const OutOfMemory&) {
      ++failures;
    }
    ASSERT_EQ(held, 0) << "after allocation " << failures;
    failing.wait();
    memory.clear();
  }
  EXPECT_GT(failures, 15);
}

TEST_P(DeviceGraphs, DrawNodesByDegreeFromTheSameTableOnEveryBackEnd) {
  Context cpu({.device = Device::cpu, .threads = 1});
  std::vector<Graph> graphs;
  graphs.push_back(generate_rmat({.nodes = 3000, .edges = 4000, .weighted = true}));
  graphs.push_back(graph_of(5, {{1, 2}, {2, 3}, {3, 4}}, {1e-30F, 1, 1e30F}));
  graphs.push_back(graph_of(3, {{0, 1}, {1, 2}, {2, 0}}));
  graphs.push_back(kite(true, true));
  for (const Graph& graph : graphs) {
    ResidentGraph here(backend(), graph.view(), ResidentGraph::Trust::check);
    ResidentGraph there(cpu.backend(), graph.view(), ResidentGraph::Trust::check);
    const std::vector<float> weights = here.degrees().relative.to_host();
    const std::vector<kernels::AliasEntry> table = here.degrees().negatives.to_host();
    EXPECT_TRUE(std::ranges::equal(
        std::as_bytes(std::span(table)),
        std::as_bytes(std::span(there.degrees().negatives.data(), table.size()))));
    const double mean =
        std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
    std::vector<double> shares(table.size());
    for (std::size_t node = 0; node < table.size(); ++node) {
      shares[node] += table[node].keep * 0x1p-32;
      shares.at(table[node].alias) += 1 - table[node].keep * 0x1p-32;
    }
    // Each weight is rounded to 2^-32 of the mean, and one node takes up all those errors.
    const double rounding = static_cast<double>(table.size()) * 0x1p-32;
    for (std::size_t node = 0; node < table.size(); ++node) {
      ASSERT_NEAR(shares[node], weights[node] / mean, weights[node] > 0 ? rounding : 0) << node;
    }
  }
}

}  // namespace
}  // namespace advgpu::test
