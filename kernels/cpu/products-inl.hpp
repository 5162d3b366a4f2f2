// Register-blocked products of rows that lie anywhere in memory. Highway includes this once for
// each instruction set.
#if defined(ADVGPU_CPU_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ADVGPU_CPU_PRODUCTS_INL
#undef ADVGPU_CPU_PRODUCTS_INL
#else
#define ADVGPU_CPU_PRODUCTS_INL
#endif

#include "kernels/cpu/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {

/// How many vectors of sums each of four rows keeps. AVX-512 has 32 registers, and AVX2 has 16.
inline constexpr int kDotWidth = HWY_TARGET <= HWY_AVX3 ? 6 : 3;
inline constexpr int kSumWidth = HWY_TARGET <= HWY_AVX3 ? 4 : 3;

struct DoNothing {
  HWY_INLINE void operator()(std::size_t /*column*/) const {}
};

/// out[j][i] = four[i] . others[j]. It calls at_column(column) on its way, for prefetches.
template <int kOthers, class D, typename AtColumn = DoNothing>
HWY_INLINE void dot_four_rows(D d, const float* const* four, const float* const* others,
                              float* const* out, std::size_t stride, AtColumn at_column = {}) {
  hn::Vec<D> sums[kOthers][4];
#pragma GCC unroll 24
  for (int k = 0; k < kOthers * 4; ++k) sums[k / 4][k % 4] = hn::Zero(d);
  std::size_t column = 0;
  do {
    at_column(column);
    hn::Vec<D> other[kOthers];
#pragma GCC unroll 6
    for (int j = 0; j < kOthers; ++j) other[j] = hn::LoadU(d, others[j] + column);
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const auto row = hn::LoadU(d, four[i] + column);
#pragma GCC unroll 6
      for (int j = 0; j < kOthers; ++j) sums[j][i] = hn::MulAdd(row, other[j], sums[j][i]);
    }
    column += hn::Lanes(d);
  } while (column < stride);
#pragma GCC unroll 6
  for (int j = 0; j < kOthers; ++j) {
    store_four_sums(d, sums[j][0], sums[j][1], sums[j][2], sums[j][3], out[j]);
  }
}

/// out[i] = four[i] . four[i]
template <class D>
HWY_INLINE void square_four_rows(D d, const float* const* four, float* out, std::size_t stride) {
  hn::Vec<D> sums[4] = {hn::Zero(d), hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  for (std::size_t column = 0; column < stride; column += hn::Lanes(d)) {
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const auto row = hn::LoadU(d, four[i] + column);
      sums[i] = hn::MulAdd(row, row, sums[i]);
    }
  }
  store_four_sums(d, sums[0], sums[1], sums[2], sums[3], out);
}

/// One row of a sum, and the first of its four factors.
struct SumTerm {
  const float* row;
  const float* factors;
};

/// out[i] = own_factors[i] * own[i] + the sum of term.factors[i * kFactorPitch] * term.row.
struct FourSums {
  const float* const* own;
  const float* own_factors;
  const SumTerm* terms;
  int term_count;
  float* const* out;
  /// One of these rows is prefetched for every kTermsPerPrefetch terms, begun or whole.
  const float* const* ahead;
};

inline constexpr int kTermsPerPrefetch = 4;

template <int kVectors, std::size_t kFactorPitch, class D>
HWY_INLINE void sum_four_columns(D d, const FourSums& job, std::size_t column) {
  const std::size_t lanes = hn::Lanes(d);
  hn::Vec<D> sums[4][kVectors];
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const auto factor = hn::Set(d, job.own_factors[i]);
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      sums[i][v] = hn::Mul(factor, hn::LoadU(d, job.own[i] + column + v * lanes));
    }
  }
  for (int t = 0; t < job.term_count; ++t) {
    if (t % kTermsPerPrefetch == 0) {
      prefetch_row(job.ahead[t / kTermsPerPrefetch] + column, kVectors * lanes);
    }
    const SumTerm term = job.terms[t];
    hn::Vec<D> row[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) row[v] = hn::LoadU(d, term.row + column + v * lanes);
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      const auto factor = hn::Set(d, term.factors[i * kFactorPitch]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[i][v] = hn::MulAdd(factor, row[v], sums[i][v]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    float* const out = job.out[i] + column;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[i][v], d, out + v * lanes);
  }
}

/// Takes the columns in groups of kVectors, and what is left in ever smaller ones.
template <std::size_t kFactorPitch, int kVectors = kSumWidth, class D>
HWY_INLINE void sum_four_rows(D d, const FourSums& job, std::size_t stride,
                              std::size_t column = 0) {
  const std::size_t lanes = hn::Lanes(d);
  for (; column + kVectors * lanes <= stride; column += kVectors * lanes) {
    // A last group of one vector has too few sums to hide the FMA's latency, so 4 is 2 + 2.
    if (kVectors > 2 && column + (kVectors + 1) * lanes == stride) break;
    sum_four_columns<kVectors, kFactorPitch>(d, job, column);
  }
  if constexpr (kVectors > 1) sum_four_rows<kFactorPitch, kVectors - 1>(d, job, stride, column);
}

}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
