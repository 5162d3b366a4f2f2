// SIMD helpers on padded rows. Highway includes this once for each instruction set.
#if defined(ADVGPU_CPU_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ADVGPU_CPU_ROWS_INL
#undef ADVGPU_CPU_ROWS_INL
#else
#define ADVGPU_CPU_ROWS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>

#include "kernels/math/tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace advgpu::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Every stride is a multiple of the narrow vector. The wide one is for the strides that it
/// divides.
using Narrow = hn::CappedTag<float, kRowAlignment>;
using Wide = hn::CappedTag<float, std::size_t{2} * kRowAlignment>;

HWY_INLINE bool fits_wide(std::size_t stride) { return stride % hn::Lanes(Wide()) == 0; }

/// Loads the vector at `column` of a row that may end sooner. The rest of it is zeros.
template <class D>
HWY_INLINE hn::Vec<D> load_within(D d, const float* row, std::size_t column, std::size_t width) {
  if (column + hn::Lanes(d) <= width) return hn::LoadU(d, row + column);
  if (column >= width) return hn::Zero(d);
#if HWY_MEM_OPS_MIGHT_FAULT
  float values[hn::MaxLanes(D())] = {};
  std::copy(row + column, row + width, values);
  return hn::LoadU(d, values);
#else
  return hn::MaskedLoad(hn::FirstN(d, width - column), d, row + column);
#endif
}

template <class D>
HWY_INLINE void store_within(D d, hn::Vec<D> vector, float* row, std::size_t column,
                             std::size_t width) {
  if (column + hn::Lanes(d) <= width) return hn::StoreU(vector, d, row + column);
  if (column >= width) return;
  float values[hn::MaxLanes(D())];
  hn::StoreU(vector, d, values);
  hn::SafeCopyN(width - column, d, values, row + column);
}

/// The sum of a(i) * b(i) over a row's vectors.
template <class D, typename A, typename B>
HWY_INLINE float sum_of_products(D d, std::size_t stride, A a, B b) {
  const std::size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  std::size_t i = 0;
  for (; i + 2 * lanes <= stride; i += 2 * lanes) {
    even = hn::MulAdd(a(i), b(i), even);
    odd = hn::MulAdd(a(i + lanes), b(i + lanes), odd);
  }
  if (i < stride) even = hn::MulAdd(a(i), b(i), even);
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

template <class D>
HWY_INLINE float dot(D d, const float* a, const float* b, std::size_t stride) {
  return sum_of_products(
      d, stride, [&](std::size_t i) HWY_ATTR { return hn::LoadU(d, a + i); },
      [&](std::size_t i) HWY_ATTR { return hn::LoadU(d, b + i); });
}

/// to += factor * from. Only `from` is padded past `width`.
template <class D>
HWY_INLINE void add_scaled(D d, float* to, float factor, const float* from, std::size_t width) {
  const auto scale = hn::Set(d, factor);
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= width; i += hn::Lanes(d)) {
    hn::StoreU(hn::MulAdd(scale, hn::LoadU(d, from + i), hn::LoadU(d, to + i)), d, to + i);
  }
  if (i == width) return;
  store_within(d, hn::MulAdd(scale, hn::LoadU(d, from + i), load_within(d, to, i, width)), to, i,
               width);
}

#if HWY_TARGET != HWY_SCALAR
/// Writes the sum of a vector's 128-bit blocks.
template <class D>
HWY_INLINE void store_sum_of_blocks(D d, hn::Vec<D> blocks, float* sums) {
  if constexpr (hn::MaxLanes(D()) <= 4) {
    hn::StoreU(blocks, d, sums);
  } else {
    const hn::Half<D> half;
    store_sum_of_blocks(half, hn::Add(hn::LowerHalf(half, blocks), hn::UpperHalf(half, blocks)),
                        sums);
  }
}
#endif

/// Writes the sum of each vector's lanes to four consecutive floats.
template <class D, class V = hn::Vec<D>>
HWY_INLINE void store_four_sums([[maybe_unused]] D d, V a, V b, V c, V e, float* sums) {
#if HWY_TARGET == HWY_SCALAR
  sums[0] = hn::GetLane(a);
  sums[1] = hn::GetLane(b);
  sums[2] = hn::GetLane(c);
  sums[3] = hn::GetLane(e);
#else
  // A transposing sum within each 128-bit block, then a sum of the blocks.
  const V ac = hn::Add(hn::InterleaveLower(d, a, c), hn::InterleaveUpper(d, a, c));
  const V be = hn::Add(hn::InterleaveLower(d, b, e), hn::InterleaveUpper(d, b, e));
  store_sum_of_blocks(d, hn::Add(hn::InterleaveLower(d, ac, be), hn::InterleaveUpper(d, ac, be)),
                      sums);
#endif
}

inline constexpr std::size_t kLineFloats = 16;

/// For a line that will be written. Another core's copy takes long to recall, above all across
/// dies.
HWY_INLINE void claim_line(const float* line) {
#if HWY_ARCH_X86
  asm volatile("prefetchw %0" : : "m"(*line));  // GCC emits it only under -mprfchw.
#else
  __builtin_prefetch(line, 1);
#endif
}

HWY_INLINE void prefetch_row(const float* row, std::size_t stride) {
  for (std::size_t i = 0; i < stride; i += kLineFloats) __builtin_prefetch(row + i, 0, 2);
  asm volatile("");  // Otherwise GCC takes a function of prefetches for pure, and drops its calls.
}

HWY_INLINE void claim_row(const float* row, std::size_t stride) {
  for (std::size_t i = 0; i < stride; i += kLineFloats) claim_line(row + i);
}

}  // namespace advgpu::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
