// The products of a whole table, in fp32. A thread keeps a small block of the output in registers.
// Neighbouring threads take neighbouring columns, so a warp's loads are whole lines or broadcasts.
#include "kernels/cuda/for_each.cuh"
#include "kernels/cuda/launchers.hpp"
#include "kernels/tables.hpp"

namespace advgpu::kernels::cuda {
namespace {

constexpr int kProductRows = 8;

/// Gathers four columns of a row's terms. At 128 columns, a warp has one row.
struct BlendColumns {
  BlendJob job;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const std::uint32_t stride = job.shape.stride();
    const float* const columns = job.rows + 4 * index % stride;
    Float4 sum{};
    job.for_each_term(static_cast<Node>(4 * index / stride), [&](Node node, float factor) {
      add_scaled(sum, factor, simt::load<Float4>(columns + job.shape.offset(node)));
    });
    simt::store(job.out + 4 * index, sum);
  }
};

/// Finds four columns of kProductRows rows. The rows past the table's end repeat its last.
struct TransformBlock {
  TransformJob job;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const std::uint32_t stride = job.shape.stride();
    const std::uint32_t column = 4 * index % stride;
    const auto first = static_cast<Node>(4 * index / stride * kProductRows);
    Float4 sums[kProductRows] = {};
    for (std::uint32_t k = 0; k < job.shape.dim; k += 4) {
      Float4 factors[4];
      ADVGPU_UNROLL
      for (int j = 0; j < 4; ++j) {
        factors[j] = k + j < job.shape.dim
                         ? simt::load<Float4>(job.matrix + job.shape.offset(k + j) + column)
                         : Float4{};
      }
      ADVGPU_UNROLL
      for (int i = 0; i < kProductRows; ++i) {
        const auto values = simt::load<Float4>(
            job.rows + job.shape.offset(lesser(first + i, job.shape.nodes - 1)) + k);
        ADVGPU_UNROLL
        for (int j = 0; j < 4; ++j) add_scaled(sums[i], values[j], factors[j]);
      }
    }
    ADVGPU_UNROLL
    for (int i = 0; i < kProductRows; ++i) {
      if (first + i < job.shape.nodes)
        simt::store(job.out + job.shape.offset(first + i) + column, sums[i]);
    }
  }
};

/// Sums four columns of kProductRows rows of one part's matrix, unless they lie below the diagonal.
struct GramBlock {
  GramJob job;

  ADVGPU_DEVICE void operator()(std::uint64_t index) const {
    const std::uint32_t stride = job.shape.stride();
    const std::uint32_t column = 4 * index % stride;
    const std::uint64_t out_row = 4 * index / stride * kProductRows;
    const std::uint32_t first = out_row % stride;
    if (column < first) return;
    Float4 sums[kProductRows] = {};
    const Node end = job.first_row(out_row / stride + 1);
    for (Node node = job.first_row(out_row / stride); node < end; ++node) {
      const float* const row = job.rows + job.shape.offset(node);
      const auto values = simt::load<Float4>(row + column);
      const Float4 factors[] = {simt::load<Float4>(row + first),
                                simt::load<Float4>(row + first + 4)};
      ADVGPU_UNROLL
      for (int i = 0; i < kProductRows; ++i) add_scaled(sums[i], factors[i / 4][i % 4], values);
    }
    ADVGPU_UNROLL
    for (int i = 0; i < kProductRows; ++i)
      simt::store(job.sums_of(0) + (out_row + i) * stride + column, sums[i]);
  }
};

}  // namespace

void launch_blend(const BlendJob& job, Stream stream) {
  launch_elements(job.shape.elements() / 4, BlendColumns{job}, stream);
}

void launch_transform(const TransformJob& job, Stream stream) {
  launch_elements(job.shape.offset(ceil_div(job.shape.nodes, kProductRows)) / 4,
                  TransformBlock{job}, stream);
}

void launch_gram_parts(const GramJob& job, Stream stream) {
  launch_elements(std::uint64_t{job.own_parts} * job.matrix_size() / kProductRows / 4,
                  GramBlock{job}, stream);
}

}  // namespace advgpu::kernels::cuda
