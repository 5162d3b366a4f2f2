// Eight lanes take one row, 16 bytes each at a time.
#include "kernels/cuda/launchers.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kNormThreads = 256;
constexpr int kNormLanes = 8;

struct NormJob {
  const float* rows;
  TableShape shape;
  float* norms;
};

ADVGPU_KERNEL(kNormThreads, 1) void row_norms_kernel(ADVGPU_ARGUMENT NormJob job) {
  const std::uint64_t node = grid_thread_index<kNormThreads>() / kNormLanes;
  const std::uint32_t part = simt::thread_index() % kNormLanes;
  const std::uint32_t stride = node < job.shape.nodes ? job.shape.stride() : 0;
  float squares = 0;
  for (std::uint32_t column = 4 * part; column < stride; column += 4 * kNormLanes) {
    const auto values = simt::load<Float4>(job.rows + node * stride + column);
    squares += dot(values, values);
  }
  squares = lane_sum<kNormLanes>(squares);
  if (part == 0 && stride != 0) job.norms[node] = sqrtf(squares);
}

}  // namespace

void launch_row_norms(const float* rows, TableShape shape, float* norms, Stream stream) {
  simt::launch(row_norms_kernel, {ceil_div(shape.nodes, kNormThreads / kNormLanes), kNormThreads},
               stream, NormJob{rows, shape, norms});
}

}  // namespace advgpu::kernels::cuda
