// The products of a whole table on the CPU. A thread takes whole rows or parts of the output, so
// the thread count changes no sum.
#include <algorithm>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/table_products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {
namespace {

void blend_rows(const BlendJob& shared_job, std::size_t begin, std::size_t end) {
  const BlendJob job = shared_job;
  const std::size_t stride = job.shape.stride();
  // A table that is larger than the caches has each row's first terms fetched as they are listed.
  const std::size_t fetched = job.shape.elements() > std::size_t{1} << 22 ? 64 : 0;
  Node nodes[BlendJob::kMostTerms];
  float factors[BlendJob::kMostTerms];
  for (std::size_t row = begin; row < end; ++row) {
    std::size_t count = 0;
    job.for_each_term(static_cast<Node>(row), [&](Node node, float factor) HWY_ATTR {
      if (count < fetched) prefetch_row(job.rows + node * stride, stride);
      nodes[count] = node;
      factors[count++] = factor;
    });
    float* const out = job.out + row * stride;
    // NOLINTNEXTLINE(bugprone-branch-clone): the two are one type below AVX-512.
    fits_wide(stride) ? combine_rows(Wide(), factors, nodes, count, job.rows, stride, out, false)
                      : combine_rows(Narrow(), factors, nodes, count, job.rows, stride, out, false);
  }
}

void transform_rows(const TransformJob& job, std::size_t begin, std::size_t end) {
  const std::size_t stride = job.shape.stride();
  multiply_block({.left = job.rows + begin * stride,
                  .row_step = stride,
                  .depth_step = 1,
                  .right = job.matrix,
                  .right_pitch = stride,
                  .out = job.out + begin * stride,
                  .out_pitch = stride,
                  .depth = job.shape.dim,
                  .accumulate = false},
                 end - begin, stride);
}

void gram_part(const GramJob& job, std::size_t part) {
  constexpr std::size_t kDepth = 64;  // This many rows stay in the L1 cache.
  constexpr std::size_t kBand = 32;   // Each band of the output starts at the diagonal.
  const std::size_t stride = job.shape.stride();
  const std::size_t begin = job.first_row(part);
  const std::size_t end = job.first_row(part + 1);
  float* const sums = job.sums_of(part);
  for (std::size_t row = begin; row < end; row += kDepth) {
    for (std::size_t band = 0; band < stride; band += kBand) {
      const float* const corner = job.rows + row * stride + band;
      multiply_block({.left = corner,
                      .row_step = 1,
                      .depth_step = stride,
                      .right = corner,
                      .right_pitch = stride,
                      .out = sums + band * stride + band,
                      .out_pitch = stride,
                      .depth = std::min(kDepth, end - row),
                      .accumulate = row > begin},
                     std::min(kBand, stride - band), stride - band);
    }
  }
}

}  // namespace
}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace advgpu::kernels::cpu {

HWY_EXPORT(blend_rows);
HWY_EXPORT(transform_rows);
HWY_EXPORT(gram_part);

void blend(const BlendJob& job, int threads) {
  share_ranges(job.shape.nodes, 128, threads,
               [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                 HWY_DYNAMIC_DISPATCH(blend_rows)(job, begin, end);
               });
}

void transform(const TransformJob& job, int threads) {
  share_ranges(job.shape.nodes, 96, threads,
               [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                 HWY_DYNAMIC_DISPATCH(transform_rows)(job, begin, end);
               });
}

void sum_gram_parts(const GramJob& job, int threads) {
  share_ranges(job.own_parts, 1, threads,
               [&](std::size_t part, std::size_t /*end*/, std::size_t /*member*/) {
                 HWY_DYNAMIC_DISPATCH(gram_part)(job, part);
               });
}

}  // namespace advgpu::kernels::cpu
#endif
