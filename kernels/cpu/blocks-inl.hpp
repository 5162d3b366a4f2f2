// Register-blocked sums of scaled rows, for dense and sparse matrices. Highway includes this once
// for each instruction set.
#if defined(ADVGPU_CPU_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ADVGPU_CPU_BLOCKS_INL
#undef ADVGPU_CPU_BLOCKS_INL
#else
#define ADVGPU_CPU_BLOCKS_INL
#endif

#include "kernels/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {

/// out[r] = the sum over k of left[r * row_step + k * depth_step] * the k-th row of right.
struct BlockProduct {
  const float* left;
  std::size_t row_step;
  std::size_t depth_step;
  const float* right;
  std::size_t right_pitch;
  float* out;
  std::size_t out_pitch;
  std::size_t depth;
  bool accumulate;
};

/// `row_of(k)` says which row of `right` is the k-th.
template <int kRows, int kVectors, class D, typename RowOf>
HWY_INLINE void multiply_registers(D d, const BlockProduct& job, std::size_t row,
                                   std::size_t column, RowOf row_of) {
  const std::size_t lanes = hn::Lanes(d);
  float* const out = job.out + row * job.out_pitch + column;
  const float* left = job.left + row * job.row_step;
  hn::Vec<D> sums[kRows][kVectors];
#pragma GCC unroll 12
  for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(d);
  for (std::size_t k = 0; k < job.depth; ++k, left += job.depth_step) {
    const float* const right = job.right + row_of(k) * job.right_pitch + column;
#pragma GCC unroll 12
    for (int i = 0; i < kRows * kVectors; ++i) {
      auto& sum = sums[i / kVectors][i % kVectors];
      sum = hn::MulAdd(hn::Set(d, left[i / kVectors * job.row_step]),
                       hn::LoadU(d, right + i % kVectors * lanes), sum);
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < kRows * kVectors; ++i) {
    float* const to = out + i / kVectors * job.out_pitch + i % kVectors * lanes;
    const auto sum = sums[i / kVectors][i % kVectors];
    hn::StoreU(job.accumulate ? hn::Add(sum, hn::LoadU(d, to)) : sum, d, to);
  }
}

/// Takes the columns in groups of kVectors, and what is left in ever smaller ones.
template <int kRows, int kVectors, class D, typename RowOf>
HWY_INLINE void multiply_rows(D d, const BlockProduct& job, std::size_t row, std::size_t column,
                              std::size_t columns, RowOf row_of) {
  for (; column + kVectors * hn::Lanes(d) <= columns; column += kVectors * hn::Lanes(d)) {
    multiply_registers<kRows, kVectors>(d, job, row, column, row_of);
  }
  if constexpr (kVectors > 1)
    multiply_rows<kRows, kVectors / 2>(d, job, row, column, columns, row_of);
}

/// `columns` is a multiple of the vector. Six rows of two vectors fill AVX2's 16 registers.
template <class D>
HWY_NOINLINE void multiply_block(D d, const BlockProduct job, std::size_t rows,
                                 std::size_t columns) {
  const auto in_order = [](std::size_t k) { return k; };
  std::size_t row = 0;
  for (; row + 6 <= rows; row += 6) multiply_rows<6, 2>(d, job, row, 0, columns, in_order);
  for (; row < rows; ++row) multiply_rows<1, 4>(d, job, row, 0, columns, in_order);
}

/// The same, with the widest vector that fits.
HWY_INLINE void multiply_block(const BlockProduct& job, std::size_t rows, std::size_t columns) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the two are one type below AVX-512.
  fits_wide(columns) ? multiply_block(Wide(), job, rows, columns)
                     : multiply_block(Narrow(), job, rows, columns);
}

/// out = the sum of factors[k] * row indices[k] of the table, or that is added. It takes only the
/// whole vectors of a row.
template <class D>
HWY_INLINE void combine_rows(D d, const float* factors, const Node* indices, std::size_t count,
                             const float* table, std::size_t stride, float* out, bool accumulate) {
  multiply_rows<1, 8>(d, {factors, 0, 1, table, stride, out, 0, count, accumulate}, 0, 0, stride,
                      [indices](std::size_t k) { return indices[k]; });
}

}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
