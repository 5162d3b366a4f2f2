// An encoder's row-wise layers and their gradients. Each is written once over `lanes`, which are a
// warp on the GPU and SIMD lanes on the CPU:
//   lanes.each(n, f)    calls f(i) for each i below n
//   lanes.sum(n, f)     gives every lane the sum of f(i)
//   lanes.sync()        lets each lane read what the others wrote
//   lanes.leads()       holds for one lane
// A gradient may lie where the values that it belongs to did.
#pragma once

#include <cstdint>

#include "kernels/math/adam.hpp"
#include "kernels/math/logistic.hpp"
#include "kernels/math/normal.hpp"
#include "kernels/math/random.hpp"
#include "kernels/math/round_state.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

template <typename Op>
concept RowOp = requires(Op op) { op.shape; };

template <typename Lanes>
ADVGPU_ROW_INLINE float row_dot(Lanes lanes, TableShape shape, const float* a, const float* b) {
  return lanes.sum(shape.stride(), [=](std::size_t i) { return a[i] * b[i]; });
}

/// Scales each row to a length. A zero row stays so.
struct NormalizeRows {
  TableShape shape;
  const float* in;
  float* out;
  float length;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t node) const {
    const float* from = in + node * shape.stride();
    float* to = out + node * shape.stride();
    const float factor = length * inverse_or_zero(sqrtf(row_dot(lanes, shape, from, from)));
    lanes.each(shape.stride(), [=](std::size_t i) { to[i] = factor * from[i]; });
  }
};

struct NormalizeGradient {
  TableShape shape;
  const float* in;
  const float* out_gradient;
  float* in_gradient;
  float length;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t node) const {
    const float* row = in + node * shape.stride();
    const float* from = out_gradient + node * shape.stride();
    float* to = in_gradient + node * shape.stride();
    const float inverse = inverse_or_zero(sqrtf(row_dot(lanes, shape, row, row)));
    const float along = row_dot(lanes, shape, row, from) * inverse * inverse;
    const float factor = length * inverse;
    lanes.each(shape.stride(), [=](std::size_t i) { to[i] = factor * (from[i] - along * row[i]); });
  }
};

struct Rectify {
  TableShape shape;
  const float* in;
  float* out;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t node) const {
    const float* from = in + node * shape.stride();
    float* to = out + node * shape.stride();
    lanes.each(shape.stride(), [=](std::size_t i) { to[i] = greater(from[i], 0.0F); });
  }
};

struct RectifyGradient {
  TableShape shape;
  const float* in;
  const float* out_gradient;
  float* in_gradient;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t node) const {
    const float* row = in + node * shape.stride();
    const float* from = out_gradient + node * shape.stride();
    float* to = in_gradient + node * shape.stride();
    lanes.each(shape.stride(), [=](std::size_t i) {
      const float slope = from[i];
      to[i] = row[i] > 0 ? slope : 0;
    });
  }
};

/// Draws from the normal distribution that a variational encoder gives each node.
struct SampleRows {
  TableShape shape;
  const float* means;
  const float* log_deviations;
  float* samples;
  std::uint64_t seed;
  const RoundState* round_state;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t node) const {
    const std::uint64_t first = node * shape.stride();
    const RandomStream random({seed, Purpose::noise, round_state->epoch}, node);
    lanes.each(shape.stride() / 4, [op = *this, random, first](std::size_t group) {
      const philox4x32_ctr_t words = random.block(static_cast<std::uint32_t>(group));
      float* const noise = op.samples + first + 4 * group;
      normal_pair(words.v[0], words.v[1], noise[0], noise[1]);
      normal_pair(words.v[2], words.v[3], noise[2], noise[3]);
    });
    lanes.sync();
    lanes.each(shape.stride(), [op = *this, first](std::size_t i) {
      const float offset = clamped_exp(op.log_deviations[first + i]) * op.samples[first + i];
      const float sample = op.means[first + i] + offset;
      op.samples[first + i] = static_cast<std::uint32_t>(i) < op.shape.dim ? sample : 0;
    });
  }
};

/// Takes the sample's gradient back, and adds the divergence from the standard normal and its own.
struct SampleGradient {
  TableShape shape;
  const float* means;
  const float* log_deviations;
  const float* samples;
  const float* sample_gradient;
  float* mean_gradient;  ///< It is added to.
  float* log_deviation_gradient;
  float weight;  ///< Of the divergence.
  float* divergences;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t node) const {
    const std::uint64_t first = node * shape.stride();
    const float divergence = lanes.sum(shape.dim, [op = *this, first](std::size_t i) {
      const float mean = op.means[first + i];
      const float log_deviation = op.log_deviations[first + i];
      const float excess = clamped_exp(2 * log_deviation) - 1;
      const float slope = op.sample_gradient[first + i];
      op.mean_gradient[first + i] += slope + op.weight * mean;
      op.log_deviation_gradient[first + i] =
          slope * (op.samples[first + i] - mean) + op.weight * excess;
      return (mean * mean + excess) / 2 - log_deviation;
    });
    if (lanes.leads()) divergences[node] = weight * divergence;
  }
};

/// Adam, with weight decay added to the gradient.
struct AdamRows {
  TableShape shape;
  float* values;
  const float* gradient;
  float* first_moments;
  float* second_moments;
  float decay;
  const Adam* adam;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t row) const {
    const std::uint64_t first = row * shape.stride();
    lanes.each(shape.stride(), [op = *this, step = *adam, first](std::size_t i) {
      float& value = op.values[first + i];
      step.update(op.gradient[first + i] + op.decay * value, value, op.first_moments[first + i],
                  op.second_moments[first + i]);
    });
  }
};

/// For each pair: its dot product, as a word that sorts as the number does.
struct ScorePairs {
  TableShape shape;
  const float* rows;
  const Node* ends;  ///< Two for each pair.
  std::uint32_t* scores;

  template <typename Lanes>
  ADVGPU_ROW_INLINE void operator()(Lanes lanes, std::uint64_t pair) const {
    const float score = row_dot(lanes, shape, rows + shape.offset(ends[2 * pair]),
                                rows + shape.offset(ends[2 * pair + 1]));
    const auto bits = static_cast<std::uint32_t>(bits_of(score));
    if (lanes.leads()) scores[pair] = score < 0 ? ~bits : bits | 0x80000000;
  }
};

}  // namespace advgpu::kernels
