// Joins each family's interface to the CUDA kernels.
#include "kernels/cuda/launchers.hpp"
#include "kernels/graphs.hpp"
#include "kernels/neighbors.hpp"
#include "kernels/pairs.hpp"
#include "kernels/samples.hpp"
#include "kernels/tables.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::kernels::cuda {
namespace {

template <typename Interface>
class Launches : public Interface {
 public:
  explicit Launches(const Queue& queue) : queue_(queue) {}

  void for_each(std::uint64_t count, const typename Interface::Op& op) override {
    const runtime::DeviceScope scope(queue_.device);
    launch_for_each(count, op, queue_.stream);
  }

 protected:
  const Queue& queue() const { return queue_; }

 private:
  const Queue& queue_;
};

struct CudaGraphs final : Launches<GraphKernels> {
  using Launches::Launches;
  void running_sums(Arena arena, std::uint64_t* values, std::uint64_t count) override {
    const LaunchScope scope(queue(), "scan");
    launch_running_sums(arena, values, count, queue().stream);
  }
  double largest(Arena arena, const double* values, std::uint64_t count) override {
    const LaunchScope scope(queue(), "reduce");
    return find_largest(arena, values, count, queue().stream);
  }
};

struct CudaSamples final : Launches<SampleKernels> {
  using Launches::Launches;
  void walk(const WalkJob& job) override {
    const LaunchScope scope(queue(), "walks");
    launch_walks(job, queue());
  }
};

struct CudaTables final : Launches<TableKernels> {
  using Launches::Launches;
  void row_norms(const float* rows, TableShape shape, float* norms) override {
    const runtime::DeviceScope scope(queue().device);
    launch_row_norms(rows, shape, norms, queue().stream);
  }
  void blend(const BlendJob& job) override {
    const LaunchScope scope(queue(), "blend");
    launch_blend(job, queue().stream);
  }
  void transform(const TransformJob& job) override {
    const LaunchScope scope(queue(), "transform");
    launch_transform(job, queue().stream);
  }
  std::uint32_t most_gram_parts() const override { return 1024; }
  void sum_gram_parts(const GramJob& job) override {
    const LaunchScope scope(queue(), "gram");
    launch_gram_parts(job, queue().stream);
  }
};

struct CudaTiles final : Launches<TileKernels> {
  using Launches::Launches;
  std::unique_ptr<TileShareEngine> engine(Arena arena, const TileRound& round) override {
    return make_tile_engine(arena, queue(), round);
  }
  void copy_rows(const RowCopyJob& job) override {
    const LaunchScope scope(queue(), "copy rows");
    launch_row_copies(job, queue().stream);
  }
  std::string processor_kind() const override {
    const runtime::DeviceScope scope(queue().device);
    return "a GPU of compute capability " + runtime::compute_capability();
  }
};

struct CudaPairs final : Launches<PairKernels> {
  using Launches::Launches;
  void steps(const PairStep& step) override {
    const LaunchScope scope(queue(), "pair steps");
    launch_pair_steps(step, queue().stream);
  }
};

struct CudaNeighbors final : Launches<NeighborKernels> {
  using Launches::Launches;
  NeighborSearcher prepare(Arena arena, const NeighborJob& largest) override {
    return prepare_search(arena, queue(), largest);
  }
};

}  // namespace

Families make_families(const Queue& queue) {
  return {std::make_shared<CudaGraphs>(queue),
          std::make_shared<CudaSamples>(queue),
          std::make_shared<CudaTables>(queue),
          std::make_shared<CudaTiles>(queue),
          std::make_shared<CudaPairs>(queue),
          std::make_shared<CudaNeighbors>(queue),
          make_layer_kernels(queue)};
}

}  // namespace advgpu::kernels::cuda
