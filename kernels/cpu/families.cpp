// Joins each family's interface to the CPU's operations.
#include <hwy/targets.h>

#include <algorithm>
#include <numeric>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/graphs.hpp"
#include "kernels/neighbors.hpp"
#include "kernels/pairs.hpp"
#include "kernels/samples.hpp"
#include "kernels/tables.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::kernels::cpu {
namespace {

template <typename Interface>
class Elements : public Interface {
 public:
  explicit Elements(int threads) : threads_(threads) {}

  void for_each(std::uint64_t count, const typename Interface::Op& op) override {
    std::visit([&](const auto& element) { run_elements(count, element); }, op);
  }

 protected:
  int threads() const { return threads_; }

 private:
  template <typename Element>
  void run_elements(std::uint64_t count, const Element& element) const {
    const std::uint64_t chunk = std::max<std::uint64_t>(16, count / 64 / threads_);
    share_ranges(count, chunk, threads_,
                 [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                   for (std::uint64_t index = begin; index < end; ++index) element(index);
                 });
  }

  int threads_;
};

struct CpuGraphs final : Elements<GraphKernels> {
  using Elements::Elements;
  void running_sums(Arena /*arena*/, std::uint64_t* values, std::uint64_t count) override {
    std::inclusive_scan(values, values + count, values);
  }
  double largest(Arena /*arena*/, const double* values, std::uint64_t count) override {
    return std::accumulate(values, values + count, 0.0,
                           [](double a, double b) { return greater(a, b); });
  }
};

struct CpuSamples final : Elements<SampleKernels> {
  using Elements::Elements;
  void walk(const WalkJob& job) override { cpu::walk(job, threads()); }
};

struct CpuTables final : Elements<TableKernels> {
  using Elements::Elements;
  void row_norms(const float* rows, TableShape shape, float* norms) override {
    cpu::row_norms(rows, shape, norms, threads());
  }
  void blend(const BlendJob& job) override { cpu::blend(job, threads()); }
  void transform(const TransformJob& job) override { cpu::transform(job, threads()); }
  std::uint32_t most_gram_parts() const override { return 64; }
  void sum_gram_parts(const GramJob& job) override { cpu::sum_gram_parts(job, threads()); }
};

struct CpuTiles final : Elements<TileKernels> {
  using Elements::Elements;
  std::unique_ptr<TileShareEngine> engine(Arena arena, const TileRound& round) override {
    return make_tile_engine(arena, round, threads());
  }
  void copy_rows(const RowCopyJob& job) override { cpu::copy_rows(job, threads()); }
  std::string processor_kind() const override {
    return std::string("a CPU with ") +
           hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  }
};

struct CpuPairs final : Elements<PairKernels> {
  using Elements::Elements;
  void steps(const PairStep& step) override { pair_steps(step, threads()); }
};

struct CpuNeighbors final : Elements<NeighborKernels> {
  using Elements::Elements;
  NeighborSearcher prepare(Arena arena, const NeighborJob& largest) override {
    return prepare_search(arena, largest, threads());
  }
};

}  // namespace

Families make_families(int threads) {
  return {std::make_shared<CpuGraphs>(threads), std::make_shared<CpuSamples>(threads),
          std::make_shared<CpuTables>(threads), std::make_shared<CpuTiles>(threads),
          std::make_shared<CpuPairs>(threads),  std::make_shared<CpuNeighbors>(threads),
          make_layer_kernels(threads)};
}

}  // namespace advgpu::kernels::cpu
