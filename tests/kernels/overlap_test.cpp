// Views that share memory would race, so the kernels refuse them.
#include "advgpu/autoencoder.hpp"
#include "advgpu/pairs.hpp"
#include "advgpu/tiles.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/tables.hpp"

namespace advgpu::test {
namespace {

class Overlap : public BackendTest {
 protected:
  static constexpr std::size_t kNodes = 9;

  Overlap() {
    for (std::size_t i = 0; i < kTileColumns; ++i) tile.values()[i] = i % kNodes;
  }

  static auto refused(const std::string& names) { return throws<InputError>(names + " overlap"); }

  Matrix<NodeId> tile{1, kTileColumns};
  TablePair tables = TablePair::random(kNodes, 8);
  TablePair others = TablePair::zeros(kNodes, 8);
  TablePair squares = TablePair::zeros(kNodes, 1);
  Tables<float> twice{tables.target.view(), tables.target.view()};
};
ADVGPU_BACKEND_SUITE(Overlap);

TEST_P(Overlap, OneBufferAsBothTablesOfATileStepIsRefused) {
  const auto step = [&](Tables<float> rows, Tables<float> sums) {
    return [=, this] { tile_step(context(), {}, 0.1F, tile.view(), rows, sums); };
  };
  EXPECT_THAT(step(twice, squares.views()), refused("tables.target and tables.context"));
  EXPECT_THAT(step(tables.views(), {squares.target.view(), squares.target.view()}),
              refused("squares.target and squares.context"));
  Matrix<float> longer(kNodes + 1, 8);
  EXPECT_THAT(
      step({{longer.row(0).data(), kNodes, 8}, {longer.row(1).data(), kNodes, 8}}, squares.views()),
      refused("tables.target and tables.context"));
}

TEST_P(Overlap, TheHalvesOfOneWideMatrixAreDistinct) {
  Matrix<float> wide(kNodes, 16);
  for (std::size_t node = 0; node < kNodes; ++node) {
    std::ranges::copy(tables.context.row(node),
                      std::ranges::copy(tables.target.row(node), wide.row(node).begin()).out);
  }
  float* const first = wide.values().data();
  TablePair wide_squares = TablePair::zeros(kNodes, 1);
  tile_step(context(), {}, 0.1F, tile.view(), {{first, kNodes, 8, 16}, {first + 8, kNodes, 8, 16}},
            wide_squares.views());
  tile_step(context(), {}, 0.1F, tile.view(), tables.views(), squares.views());
  EXPECT_THAT(wide.row(3).subspan(8), ::testing::ElementsAreArray(tables.context.row(3)));
}

TEST_P(Overlap, OnlyTablesThatAreReadMayBeOneBuffer) {
  const Tables<const float> read{twice.target, twice.context};
  EXPECT_NO_THROW(tile_gradients(context(), {}, tile.view(), read, others.views()));
  EXPECT_THAT([&] { tile_gradients(context(), {}, tile.view(), read, tables.views()); },
              refused("tables.target and gradients.target"));
}

TEST_P(Overlap, TheOtherKernelsRefuseItToo) {
  const MatrixView<const NodeId> pair{tile.values().data(), 1, 3};
  TablePair moments = TablePair::zeros(kNodes, 8);
  EXPECT_THAT([&] { pair_step(context(), {}, 0.1F, pair, twice, others.views(), moments.views()); },
              refused("tables.target and tables.context"));
  EXPECT_NO_THROW(pair_step(context(), {.one_table = true}, 0.1F, pair, twice, others.views(),
                            moments.views()));
  EXPECT_THAT(
      [&] { pair_step(context(), {}, 0.1F, pair, tables.views(), others.views(), others.views()); },
      refused("first_moments.target and second_moments.target"));
  EXPECT_THAT(
      [&] {
        pair_gradients(context(), {}, pair, {others.target.view(), others.context.view()}, twice);
      },
      refused("the output.target and the output.context"));

  const Graph graph = kite(false, false);
  const PreparedGraph prepared(context(), graph);
  EXPECT_THAT([&] { propagate(context(), prepared, twice.target, twice.context); },
              refused("rows and out"));
  EXPECT_THAT([&] { decoder_loss(context(), {}, prepared, twice.target, twice.context); },
              refused("vectors and gradient"));
}

}  // namespace
}  // namespace advgpu::test
