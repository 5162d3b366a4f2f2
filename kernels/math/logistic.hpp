// The logistic loss. The host forms have no branch or call, so loops over them vectorise.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/math/portable.hpp"

namespace advgpu::kernels {

#ifdef __CUDACC__
/// __expf without its three instructions for denormal results.
__device__ __forceinline__ float device_exp(float x) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * std::numbers::log2e_v<float>));
  return power;
}
#endif

/// e^x to 4e-6, with x clamped to +-30, which keeps products clear of slow denormals.
ADVGPU_INLINE float clamped_exp(float x) {
  constexpr float kLimit = 30;
#ifdef __CUDA_ARCH__
  return device_exp(greater(lesser(x, kLimit), -kLimit));
#else
  // The clamp compares bits. GCC turns a comparison of floats into branches, and then into masks.
  x = std::copysign(float_of(lesser(bits_of(std::fabs(x)), bits_of(kLimit))), x);
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const float power = x * std::numbers::log2e_v<float>;
  const float rounded = power + kRounder;
  const float f = (power - (rounded - kRounder)) * std::numbers::ln2_v<float>;
  const float rest =
      1 + f * (1 + f * (1.0F / 2 + f * (1.0F / 6 + f * (1.0F / 24 + f * (1.0F / 120)))));
  return rest * std::bit_cast<float>((std::bit_cast<std::uint32_t>(rounded) + 127) << 23);
#endif
}

ADVGPU_INLINE float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fdividef(a, b);
#else
  return a / b;
#endif
}

ADVGPU_INLINE float sigmoid(float x) {
#ifdef __CUDA_ARCH__
  return quotient(1, 1 + device_exp(-x));  // An infinite divisor gives 0, so it needs no clamp.
#else
  return quotient(1, 1 + clamped_exp(-x));
#endif
}

/// log(1 + e^x), by the series of log(1 + e) = 2 atanh(e / (2 + e)).
ADVGPU_INLINE float softplus(float x) {
  const float e = clamped_exp(-fabsf(x));
  const float z = quotient(e, 2 + e);
  const float zz = z * z;
  return greater(x, 0.0F) +
         z * (2 + zz * (2.0F / 3 + zz * (2.0F / 5 + zz * (2.0F / 7 + zz * (2.0F / 9)))));
}

/// The negative-sampling loss of a score whose label is 1 or 0.
ADVGPU_INLINE float logistic_loss(float score, float label) {
  return softplus((1 - 2 * label) * score);
}

/// Its derivative by the score.
ADVGPU_INLINE float logistic_slope(float score, float label) { return sigmoid(score) - label; }

}  // namespace advgpu::kernels
