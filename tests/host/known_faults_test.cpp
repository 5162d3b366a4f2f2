// Faults that users have met in other embedding libraries, each from a file to the result.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>

#include "advgpu/errors.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/split.hpp"
#include "advgpu/train.hpp"
#include "advgpu/vector_files.hpp"
#include "advgpu/walks.hpp"
#include "tests/support/files.hpp"

namespace advgpu::test {
namespace {

class KnownFault : public ::testing::Test {
 protected:
  Graph graph_in(std::string_view text, bool directed = false) const {
    return read_graph(scratch.write("edges", text), {.directed = directed});
  }

  /// Trains, writes the vectors and reads them back.
  NamedVectors embed(const Graph& graph, const char* name, std::uint32_t dim = 8) {
    const Model model = train(context, graph, {.dim = dim});
    VectorWriter(scratch / name, graph.names()).write(model.vectors.view());
    return read_vectors(scratch / name);
  }

  static float squared_length(std::span<const float> row) {
    return std::inner_product(row.begin(), row.end(), row.begin(), 0.0F);
  }

  Matrix<NodeId> walk_from_each(const Graph& graph) {
    Matrix<NodeId> walks(graph.node_count(), 4);
    random_walks(context, {}, PreparedGraph(context, graph), walks.view());
    return walks;
  }

  Scratch scratch;
  Context context{{.device = Device::cpu, .threads = 1}};
};

TEST_F(KnownFault, AWalkIsNotPaddedWithNodeZeroAfterADeadEnd) {
  const Matrix<NodeId> walks = walk_from_each(graph_in("0 1\n1 2\n", true));
  EXPECT_EQ(std::vector(walks.values().begin(), walks.values().end()),
            (std::vector<NodeId>{0, 1, 2, kNoNode, 1, 2, kNoNode, kNoNode, 2, kNoNode, kNoNode,
                                 kNoNode}));
}

TEST_F(KnownFault, IsolatedNodesKeepTheirRowsEvenWithTheHighestIds) {
  const NamedVectors named =
      embed(graph_in("%%MatrixMarket matrix coordinate pattern general\n7 7 3\n2 3\n3 5\n5 2\n"),
            "v.txt");
  ASSERT_EQ(named.names.size(), 7);
  EXPECT_EQ(named.names[6], "7");
  for (std::size_t row = 0; row < 7; ++row) {
    const bool linked = row == 1 || row == 2 || row == 4;
    EXPECT_NEAR(squared_length(named.vectors.row(row)), linked ? 1 : 0, 1e-5) << row;
  }
}

TEST_F(KnownFault, IdsFromTwoToThe31ComeBackAsTheyWere) {
  Names ids;
  for (const char* id : {"2147483647", "2147483648", "4294967296", "18446744073709551615"}) {
    ids.push_back(id);
  }
  const Graph graph =
      graph_in(fmt::format("{0} {1}\n{1} {2}\n{2} {3}\n", ids[0], ids[1], ids[2], ids[3]));
  for (const char* name : {"v.txt", "v.bin", "v.csv", "v.npy", "v.npz"}) {
    EXPECT_EQ(embed(graph, name).names, ids) << name;
  }
}

TEST_F(KnownFault, ANodeWhoseWeightsAreAllZeroIsIsolated) {
  const Graph graph = graph_in("nil a 0\nnil b 0.0\na b 1\nb c 2\nc a 3\n");
  const Matrix<NodeId> walks = walk_from_each(graph);
  EXPECT_EQ(walks.row(0)[1], kNoNode);
  EXPECT_EQ(std::ranges::count(walks.values(), 0), 1);
  const NamedVectors named = embed(graph, "v.txt");
  EXPECT_EQ(named.names[0], "nil");
  for (std::size_t row = 0; row < 4; ++row) {
    EXPECT_NEAR(squared_length(named.vectors.row(row)), row == 0 ? 0 : 1, 1e-5);
  }
}

TEST_F(KnownFault, AnyDimensionIsTrainedAndWrittenWhole) {
  const Graph graph = graph_in("a b\nb c\nc a\nc d\nd e\ne f\nf d\n");
  for (const std::uint32_t dim : {1, 10, 100, 768}) {
    const NamedVectors named = embed(graph, "v.txt", dim);
    ASSERT_EQ(named.vectors.columns(), dim);
    for (std::size_t row = 0; row < 6; ++row) {
      EXPECT_NEAR(squared_length(named.vectors.row(row)), 1, 1e-5) << dim;
      EXPECT_NE(named.vectors.row(row).back(), 0) << dim;
    }
  }
}

/// Dense, and with many edges both ways, so that a careless split would go wrong at once.
Split split_of_a_dense_graph() {
  return split_edges(generate_rmat({.nodes = 40, .edges = 600, .skew = 0.5, .directed = true}),
                     {.test = 0.3, .valid = 0.2, .train_negative_ratio = 0});
}

TEST_F(KnownFault, NoValidationNegativeIsATestEdge) {
  const Split split = split_of_a_dense_graph();
  const std::set tested(split.test.edges.begin(), split.test.edges.end());
  ASSERT_GT(split.valid.non_edges.size(), 100);
  for (const auto [source, target] : split.valid.non_edges) {
    EXPECT_FALSE(tested.contains({source, target}) || tested.contains({target, source}));
  }
}

TEST_F(KnownFault, NoHeldOutEdgeLeaksThroughItsReverse) {
  const Split split = split_of_a_dense_graph();
  for (const HeldOutEdges* part : {&split.test, &split.valid}) {
    ASSERT_GT(part->edges.size(), 100);
    for (const auto [source, target] : part->edges) {
      EXPECT_EQ(std::ranges::count(split.train.neighbors(target), source), 0);
    }
  }
}

/// Lets the process grow by only so much, for a scope.
class AddressSpaceLimit {
 public:
  explicit AddressSpaceLimit(std::uint64_t mebibytes) {
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    getrlimit(RLIMIT_AS, &before_);
    const rlimit lower{pages * getpagesize() + (mebibytes << 20), before_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_AS, &lower), 0);
  }
  AddressSpaceLimit(const AddressSpaceLimit&) = delete;
  AddressSpaceLimit& operator=(const AddressSpaceLimit&) = delete;
  ~AddressSpaceLimit() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

TEST_F(KnownFault, SplittingARingOfAHundredThousandNodesTakesLittleMemory) {
  constexpr NodeId kNodes = 100'000;
  std::vector<Edge> ring(kNodes);
  for (NodeId node = 0; node < kNodes; ++node) ring[node] = {node, (node + 1) % kNodes};
  const Graph graph(Names::numbered(kNodes), ring);
  const AddressSpaceLimit limit(128);  // One bit for each pair would take 596 MiB.
  EXPECT_EQ(split_edges(graph, {.threads = 1}).test.non_edges.size(), 10'000);
}

TEST_F(KnownFault, AFileLargerThanMemoryIsReadIfItsGraphFits) {
  const std::string row = "a,b," + std::string(250, 'x') + "\n";
  std::ofstream listed(scratch / "notes.csv");
  listed << "source,target,note\n";
  for (int copy = 0; copy < 300'000; ++copy) listed << row;
  listed.close();

  const AddressSpaceLimit limit(64);
  EXPECT_EQ(read_graph(scratch / "notes.csv", {.threads = 1}).node_count(), 2);
}

TEST_F(KnownFault, WhatCannotFitIsRefusedWithWhatItNeedsAndWhatThereIs) {
  std::string entries;
  for (int entry = 0; entry < 100'000; ++entry) entries += "1 2\n";
  const auto wide = scratch.write("wide.mtx", "7000000 7000000 100000\n" + entries);
  std::ofstream listed(scratch / "long");
  for (int copy = 0; copy < 50; ++copy) listed << entries;
  listed.close();
  const auto vectors = scratch.write("v.bin", "1000000 100\n");
  std::filesystem::resize_file(vectors, 1 << 29);

  const auto refused = ::testing::ThrowsMessage<OutOfMemory>(
      ::testing::ContainsRegex("needs [0-9.]+ [MG]iB .* has [0-9]+ MiB available"));
  const AddressSpaceLimit limit(64);
  EXPECT_THAT([&] { read_graph(wide); }, refused);
  EXPECT_THAT([&] { read_graph(scratch / "long"); }, refused);
  EXPECT_THAT([&] { read_vectors(vectors); }, refused);
  EXPECT_THAT([&] { generate_rmat({.nodes = 1'000'000'000, .edges = 4'000'000'000}); }, refused);
}

}  // namespace
}  // namespace advgpu::test
