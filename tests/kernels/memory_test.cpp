#include "advgpu/memory.hpp"

#include "advgpu/generate.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

constexpr std::uint64_t kMebibyte = 1 << 20;

class MemoryNeeds : public BackendTest {
 protected:
  /// The most that `run` holds at once, in a context of its own.
  template <typename Run>
  std::uint64_t peak_of(Run run) {
    std::uint64_t held = 0;
    std::uint64_t peak = 0;
    // The fixture's context owns the memory, and keeps it until the counting one has stopped.
    std::vector<kernels::Buffer<std::byte>> memory;
    Context counting({.device = GetParam(),
                      .threads = 2,
                      .allocator = {[&](std::size_t bytes, void* /*stream*/) -> void* {
                                      peak = std::max(peak, held += bytes);
                                      memory.emplace_back(backend(), bytes);
                                      backend().wait();
                                      return memory.back().data();
                                    },
                                    [&](void*, std::size_t bytes, void*) { held -= bytes; }},
                      .self_check = false});
    try {
      run(counting);
    } catch (const Cancelled&) {
      EXPECT_TRUE(simulated());
    }
    counting.wait();
    return peak;
  }

  /// The simulator is too slow to train at a size that shows, so it only sets up.
  static std::uint32_t nodes() { return simulated() ? 300 : 6000; }

  static void expect_close_bound(std::uint64_t bound, std::uint64_t peak, const std::string& job) {
    EXPECT_GE(bound, peak) << job;
    if (!simulated()) {
      EXPECT_LE(bound, 2 * peak + 16 * kMebibyte) << job;
    }
  }
};
ADVGPU_BACKEND_SUITE(MemoryNeeds);

TEST_P(MemoryNeeds, OfSkipGramBoundWhatItAllocates) {
  for (const bool directed : {false, true}) {
    const Graph graph = generate_rmat({.nodes = nodes(),
                                       .edges = std::uint64_t{2} * nodes(),
                                       .weighted = true,
                                       .directed = directed});
    for (SkipGramOptions options : std::vector<SkipGramOptions>{
             {.dim = 100, .length = 4},
             {.dim = 8, .length = 90, .batch = 500, .q = 2},
             {.adversary = Adversary::iadvt, .dim = 32, .length = 2, .negatives = 3}}) {
      options.epochs = 2;
      const std::uint64_t peak = peak_of([&](Context& counting) {
        train(counting, graph, options, {[](const Progress&) { return !simulated(); }});
      });
      const GraphSize size{graph.node_count(), graph.edge_count(), directed, true};
      expect_close_bound(memory_needed(context(), size, options).working, peak, to_json(options));
    }
  }
}

TEST_P(MemoryNeeds, OfAnAutoencoderBoundWhatItAllocates) {
  const Graph graph = generate_rmat({.nodes = nodes() / 2, .weighted = true});
  const Matrix<float> features = random_table(graph.node_count(), 50, 1);
  for (AutoencoderOptions options : std::vector<AutoencoderOptions>{
           {.model = Autoencoder::rwr_vgae, .decoder = Decoder::sampled},
           {.model = Autoencoder::gae, .dim = 20},
           {.preset = Preset::paper, .hidden = 200}}) {
    options.epochs = 1;
    for (const bool featured : {false, true}) {
      const std::uint64_t peak = peak_of([&](Context& counting) {
        train(counting, graph, options, {featured ? FeatureView{features.view()} : FeatureView()},
              {[](const auto&, const auto&) { return !simulated(); }});
      });
      const MemoryNeed need =
          memory_needed(context(), {graph.node_count(), graph.edge_count(), false, true}, options,
                        {featured ? features.columns() : 0});
      expect_close_bound(need.working, peak, autoencoder_json(options));
    }
  }
}

TEST_P(MemoryNeeds, OfTheDefaultsAreTheTablesTheGraphAndAFixedWorkspace) {
  for (const GraphSize size : {GraphSize{1000, 5000},
                               {10'000'000, 200'000'000},
                               {20'000'000, 400'000'000, false, true},
                               {20'000'000, 400'000'000, true, true},
                               {kMaxNodes, 4 * kMaxNodes, true}}) {
    for (const std::uint32_t dim : {64, 128, 256}) {
      EXPECT_LE(memory_needed(context(), size, {.dim = dim}).working,
                8 * size.nodes * dim + 64 * size.nodes + 24 * size.edges + 1024 * kMebibyte)
          << size.nodes << " by " << dim;
    }
  }
}

TEST_P(MemoryNeeds, ThatCannotBeMetAreRefusedWithBothFigures) {
  const auto refused = ::testing::ThrowsMessage<OutOfMemory>(
      ::testing::ContainsRegex("training needs [0-9.]+ GiB of memory on .*, which has [0-9]"));
  const Graph graph = star(400'000);
  // One step of this batch takes over 200 GiB.
  EXPECT_THAT([&] { train(context(), graph, {.dim = 1024, .length = 4000, .batch = 1 << 20}); },
              refused);
  if (simulated()) return;
  const std::vector<std::uint64_t> offsets(10);
  const SparseMatrixView wide{.rows = 9, .columns = 2'000'000'000, .offsets = offsets.data()};
  EXPECT_THAT([&] { train(context(), kite(false, false), AutoencoderOptions{}, {{wide}}); },
              refused);
}

}  // namespace
}  // namespace advgpu::test
