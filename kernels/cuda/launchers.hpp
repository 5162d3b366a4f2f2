// The CUDA back end's operations, one kernel file each. The jobs are only declared, so that each of
// those files depends on its own formulas alone.
#pragma once

#include <memory>

#include "kernels/arena.hpp"
#include "kernels/cuda/policy.hpp"
#include "kernels/cuda/runtime.hpp"

namespace advgpu::kernels {

struct BlendJob;
struct GramJob;
struct NeighborJob;
struct PairStep;
struct RowCopyJob;
struct TableShape;
class TileShareEngine;
struct TileRound;
struct TransformJob;
struct WalkJob;

namespace cuda {

/// Where launches go. The back end points it at another stream while it records.
struct Queue {
  int device = 0;
  std::uint32_t multiprocessors = 0;
  Stream stream;
  LaunchPolicy policy;
};

/// Makes the queue's device current, and names the launches for a profiler.
class LaunchScope {
 public:
  LaunchScope(const Queue& queue, const char* name) : device_(queue.device) {
    runtime::begin_range(name);
  }
  LaunchScope(const LaunchScope&) = delete;
  LaunchScope& operator=(const LaunchScope&) = delete;
  ~LaunchScope() { runtime::end_range(); }

 private:
  runtime::DeviceScope device_;
};

/// Of a CUDA back end.
const Queue& queue_of(Backend& backend);

// What these four return borrows `queue`.
Families make_families(const Queue& queue);
std::shared_ptr<LayerKernels> make_layer_kernels(const Queue& queue);
std::unique_ptr<TileShareEngine> make_tile_engine(Arena arena, const Queue& queue,
                                                  const TileRound& round);
std::function<void(const NeighborJob&)> prepare_search(Arena arena, const Queue& queue,
                                                       const NeighborJob& largest);

/// `Op` is a family's list of operations.
template <typename Op>
void launch_for_each(std::uint64_t count, const Op& op, Stream stream);
void launch_running_sums(Arena arena, std::uint64_t* values, std::uint64_t count, Stream stream);
double find_largest(Arena arena, const double* values, std::uint64_t count, Stream stream);
void launch_pair_steps(PairStep step, Stream stream);
void launch_walks(const WalkJob& job, const Queue& queue);
void launch_row_copies(const RowCopyJob& job, Stream stream);
void launch_blend(const BlendJob& job, Stream stream);
void launch_transform(const TransformJob& job, Stream stream);
void launch_gram_parts(const GramJob& job, Stream stream);
void launch_row_norms(const float* rows, TableShape shape, float* norms, Stream stream);

}  // namespace cuda
}  // namespace advgpu::kernels
