// The hot kernels' bytes and bank conflicts, which docs/gpu-kernels.md lists.
#include "tests/simt/traffic.hpp"

#include <fmt/format.h>

#include "advgpu/autoencoder.hpp"
#include "advgpu/generate.hpp"
#include "advgpu/neighbors.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "kernels/cuda/policy.hpp"
#include "kernels/cuda/simt.cuh"
#include "tests/support/backends.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

class Traffic : public BackendTest {
 protected:
  /// Of one file's kernels.
  simulated::Traffic so_far(const std::string& file) {
    context().wait();
    return count_.by_file.at(file);
  }

  /// The same, printed with the bytes for each of `units`.
  simulated::Traffic counted(const std::string& file, double units, std::string_view unit) {
    const simulated::Traffic traffic = so_far(file);
    fmt::print(
        "{}: {:.0f} bytes read and {:.0f} written for each {}, in {:.0f} of sectors; {} conflicts "
        "in {} passes over {} bytes of shared memory\n",
        file, static_cast<double>(traffic.bytes_read) / units,
        static_cast<double>(traffic.bytes_written) / units, unit,
        static_cast<double>(traffic.sector_bytes) / units, traffic.conflicts, traffic.shared_passes,
        traffic.shared_bytes);
    return traffic;
  }

  simulated::Traffic expect_no_waste(const std::string& file, double units, std::string_view unit) {
    const simulated::Traffic traffic = counted(file, units, unit);
    EXPECT_EQ(traffic.conflicts, 0) << file;
    EXPECT_EQ(traffic.sector_bytes, traffic.bytes_read + traffic.bytes_written) << file;
    return traffic;
  }

  void step_on(const Matrix<NodeId>& tiles) {
    TablePair tables = TablePair::random(kTileColumns, 128);
    TablePair squares = TablePair::zeros(kTileColumns, 1);
    tile_step(context(), {}, 0.1F, tiles.view(), tables.views(), squares.views());
  }

  static Matrix<NodeId> numbered(std::size_t rows, std::size_t columns, NodeId nodes) {
    Matrix<NodeId> ids(rows, columns);
    for (std::size_t i = 0; i < ids.values().size(); ++i) ids.values()[i] = i % nodes;
    return ids;
  }

  static constexpr std::uint64_t kTileBytes = 104 * 128 * sizeof(float);

 private:
  simulated::TrafficCount count_;
};

INSTANTIATE_TEST_SUITE_P(cuda, Traffic, ::testing::Values(Device::cuda));

void down_one_bank(float* scattered) {
  namespace simt = kernels::cuda::simt;
  const std::size_t lane = simt::thread_index();
  simt::store(&simt::shared<float>() + 32 * lane, 1.0F);
  simt::store(scattered + 8 * lane, 1.0F);
}

TEST_P(Traffic, APlantedConflictAndScatterAreCounted) {
  const auto stream = kernels::cuda::runtime::make_stream();
  const kernels::Buffer<float> scattered(backend(), 256);
  kernels::cuda::simt::launch(down_one_bank, {1, 32, 4096}, {stream.get()}, scattered.data());
  kernels::cuda::runtime::wait({stream.get()});
  const simulated::Traffic traffic = counted("traffic_test", 32, "lane");
  EXPECT_EQ(traffic.conflicts, 31);
  EXPECT_EQ(traffic.sector_bytes, 8 * traffic.bytes_written);
}

TEST_P(Traffic, ATileOfLoneRowsReadsThemTwiceAndWritesThemOnce) {
  step_on(numbered(1, kTileColumns, kTileColumns));
  const simulated::Traffic traffic = expect_no_waste("tile_gradients", 1, "tile of lone rows");
  EXPECT_EQ(traffic.bytes_read, 2 * kTileBytes);
  EXPECT_EQ(traffic.bytes_written, kTileBytes);
}

TEST_P(Traffic, WithUpdatesInTheL2ItReadsThemOnce) {
  kernels::cuda::launch_policy(backend()).update_in_l2 = 1;
  step_on(numbered(1, kTileColumns, kTileColumns));
  const simulated::Traffic traffic = expect_no_waste("tile_gradients", 1, "tile updated in the L2");
  EXPECT_EQ(traffic.bytes_read, kTileBytes);
  EXPECT_EQ(traffic.bytes_written, kTileBytes);
}

TEST_P(Traffic, FindingRunsTakesOneAtomicForEachWarp) {
  step_on(numbered(2, kTileColumns, kTileColumns));
  EXPECT_EQ(so_far("for_each").atomics, 2 * kTileColumns / 32);
}

TEST_P(Traffic, ATileOfRepeatedRowsWritesHalfAsMuch) {
  step_on(numbered(2, kTileColumns, kTileColumns));
  const simulated::Traffic traffic = expect_no_waste("tile_gradients", 2, "tile of repeated rows");
  EXPECT_EQ(traffic.bytes_read, 2 * kTileBytes);
  EXPECT_EQ(traffic.bytes_written, kTileBytes);
  expect_no_waste("tile_update", 104, "row that occurs twice");
}

TEST_P(Traffic, APairStepWastesOnlyOnItsTerms) {
  TablePair tables = TablePair::random(96, 128);
  TablePair means = TablePair::zeros(96, 128);
  TablePair squares = TablePair::zeros(96, 128);
  pair_step(context(), {}, 0.1F, numbered(32, 3, 96).view(), tables.views(), means.views(),
            squares.views());
  const simulated::Traffic traffic = counted("pair_step", 32, "pair of lone rows");
  EXPECT_LT(traffic.sector_bytes, 1.02 * (traffic.bytes_read + traffic.bytes_written));
}

TEST_P(Traffic, WalksAndTheDecoderHaveNoConflicts) {
  const Graph graph = generate_planted({.nodes = 256, .communities = 2, .mean_degree = 31}).graph;
  const PreparedGraph prepared(context(), graph);
  Matrix<NodeId> walks(128, 40);
  random_walks(context(), {}, prepared, walks.view());
  EXPECT_EQ(counted("walks", 128, "walk").conflicts, 0);
  TablePair tables = TablePair::random(256, 16);
  decoder_loss(context(), {}, prepared, tables.target.view(), tables.context.view());
  EXPECT_EQ(counted("all_pairs", 16, "64 x 64 scores").conflicts, 0);
  expect_no_waste("pair_lists", 256 * 32, "entry");
  for (const std::size_t dim : {32, 64, 128}) {
    tables = TablePair::random(256, dim);
    decoder_loss(context(), {}, prepared, tables.target.view(), tables.context.view());
  }
  EXPECT_EQ(so_far("all_pairs").conflicts, 0);
}

TEST_P(Traffic, TheNeighborSearchHasNoConflicts) {
  const TablePair tables = TablePair::random(256, 128);
  neighbors(context(), tables.target.view(), {.k = 5});
  expect_no_waste("neighbors", 256, "query among 256 rows");
}

}  // namespace
}  // namespace advgpu::test
