// The report's map. bench/peers/layout.py compares its quality with scikit-learn's t-SNE.
#include <fmt/format.h>

#include <algorithm>

#include "advgpu/layout.hpp"
#include "bench/kernels/inputs.hpp"

namespace advgpu::bench {
namespace {

constexpr std::uint32_t kMapClusters = 20;

/// On the host. Row r is of cluster r % kMapClusters.
class ClusteredRows {
 public:
  ClusteredRows(Run& run, std::uint32_t count)
      : values_(random_rows(run, {count, 128}, 1).buffer.to_host()),
        view_{values_.data(), count, 128} {
    for (std::size_t row = 0; row < count; ++row) view_.row(row)[row % kMapClusters] += 1;
  }

  MatrixView<const float> view() const { return view_; }

 private:
  std::vector<float> values_;
  MatrixView<float> view_;
};

void check_clusters(Run& run, const Matrix<float>& points) {
  const Neighbors found = neighbors(run.context(), points.view(), {.k = 1, .metric = Metric::l2});
  const auto strays = std::ranges::count_if(found.queries, [&](NodeId node) {
    return found.nodes.row(node)[0] % kMapClusters != node % kMapClusters;
  });
  check_result(20 * static_cast<std::size_t>(strays) < points.rows(), "the map mixes the clusters");
}

void time_layout(Run& run, std::uint32_t nodes) {
  const ClusteredRows rows(run, nodes);
  check_clusters(run, layout(run.context(), rows.view()).points);
  run.time({static_cast<double>(nodes), "nodes"}, [&] { layout(run.context(), rows.view()); });
}

/// Of the nodes that a sample left out.
void time_placing(Run& run, std::uint32_t mapped) {
  const std::uint32_t left_out = mapped / 4;
  const ClusteredRows rows(run, mapped + left_out);
  const Layout map = layout(run.context(), rows.view(), {.max_nodes = mapped});
  check_clusters(run, coordinates(run.context(), rows.view(), map));
  run.time({static_cast<double>(left_out), "nodes"},
           [&] { coordinates(run.context(), rows.view(), map); });
  run.note("mapped", mapped);
}

const Benchmarks kLayout([](const Suite& suite) {
  const Scale scale = scale_of(suite.device);
  const std::uint32_t nodes = scale == Scale::smoke ? 800 : scale == Scale::full ? 50'000 : 10'000;
  suite.add("layout", fmt::format("nodes:{}", nodes), [=](Run& run) { time_layout(run, nodes); });
  suite.add("coordinates", [=](Run& run) { time_placing(run, nodes); });
});

}  // namespace
}  // namespace advgpu::bench
