// Whole-row arithmetic for kernels/math, with a row spread over a warp's registers: four columns a
// lane in each slice of 128.
#pragma once

#include "kernels/cuda/table_access.cuh"
#include "kernels/math/pair_step.hpp"

namespace advgpu::kernels::cuda {

inline constexpr std::uint32_t kWarpColumns = 4 * kWarpSize;

template <int kSlices>
struct WarpRows {
  struct View {
    Float4 slices[kSlices];
  };
  using Sum = View;

  std::uint32_t stride;
  TableAccess<(kSlices > 1)> table;

  ADVGPU_DEVICE bool is_leader() const { return lane_index() == 0; }

  ADVGPU_DEVICE View load(const float* row) const {
    View view;
    ADVGPU_UNROLL
    for (int s = 0; s < kSlices; ++s) {
      view.slices[s] = column(s) < stride ? simt::load<Float4>(row + column(s)) : Float4{};
    }
    return view;
  }

  ADVGPU_DEVICE void store(float* row, const View& view) const {
    ADVGPU_UNROLL
    for (int s = 0; s < kSlices; ++s) {
      if (column(s) < stride) simt::store(row + column(s), view.slices[s]);
    }
  }

  ADVGPU_DEVICE View load_table(const float* row) const {
    View view;
    ADVGPU_UNROLL
    for (int s = 0; s < kSlices; ++s) view.slices[s] = table.load(row, column(s));
    return view;
  }

  ADVGPU_DEVICE void store_table(float* row, const View& view) const {
    ADVGPU_UNROLL
    for (int s = 0; s < kSlices; ++s) table.store(row, column(s), view.slices[s]);
  }

  ADVGPU_DEVICE void clear(Sum& sum) const { sum = {}; }

  ADVGPU_DEVICE void scale(Sum& sum, float factor) const {
    each([&](int s, int i) { sum.slices[s][i] *= factor; });
  }

  ADVGPU_DEVICE void add(Sum& sum, float factor, const View& a) const {
    each([&](int s, int i) { sum.slices[s][i] += factor * a.slices[s][i]; });
  }

  ADVGPU_DEVICE void add(Sum& sum, float on_a, const View& a, float on_b, const View& b) const {
    add(sum, on_a, a);
    add(sum, on_b, b);
  }

  ADVGPU_DEVICE void add_difference(Sum& sum, float factor, const View& a, const View& b) const {
    each([&](int s, int i) { sum.slices[s][i] += factor * (a.slices[s][i] - b.slices[s][i]); });
  }

  ADVGPU_DEVICE float dot(const View& a, const View& b) const {
    return total([&](int s, int i) { return a.slices[s][i] * b.slices[s][i]; });
  }

  ADVGPU_DEVICE float dot_with_difference(const View& x, const View& a, const View& b) const {
    return total([&](int s, int i) { return x.slices[s][i] * (a.slices[s][i] - b.slices[s][i]); });
  }

  ADVGPU_DEVICE TermScores scores(const View& a, const View& a_shift, const View& b,
                                  const View& b_shift, float factor) const {
    return {dot(a, b), total([&](int s, int i) {
              return (a.slices[s][i] + factor * a_shift.slices[s][i]) *
                     (b.slices[s][i] + factor * b_shift.slices[s][i]);
            })};
  }

  ADVGPU_DEVICE void draw(Sum& sum, const NoiseRow& noise) const {
    ADVGPU_UNROLL
    for (int s = 0; s < kSlices; ++s) {
      Float4& four = sum.slices[s];
      noise.draw(column(s), four[0], four[1], four[2], four[3]);
    }
  }

  ADVGPU_DEVICE void update(const Adam& adam, const Sum& gradient, float* row, float* first_moments,
                            float* second_moments) const {
    View value = load_table(row);
    View mean = load_table(first_moments);
    View square = load_table(second_moments);
    each([&](int s, int i) {
      adam.update(gradient.slices[s][i], value.slices[s][i], mean.slices[s][i],
                  square.slices[s][i]);
    });
    store_table(row, value);
    store_table(first_moments, mean);
    store_table(second_moments, square);
  }

 private:
  ADVGPU_DEVICE static std::uint32_t column(int slice) {
    return slice * kWarpColumns + 4 * lane_index();
  }

  template <typename Visit>
  ADVGPU_DEVICE static void each(Visit visit) {
    ADVGPU_UNROLL
    for (int k = 0; k < 4 * kSlices; ++k) visit(k / 4, k % 4);
  }

  template <typename Term>
  ADVGPU_DEVICE static float total(Term term) {
    float sum = 0;
    each([&](int s, int i) { sum += term(s, i); });
    return lane_sum(sum);
  }
};

}  // namespace advgpu::kernels::cuda
