// What the skip-gram kernels have in common.
#pragma once

#include <cstdint>

#include "advgpu/matrix.hpp"

namespace advgpu {

inline constexpr std::uint32_t kMaxDim = 1024;

enum class Adversary {
  advt,    ///< Along the loss's gradient.
  iadvt,   ///< Along the gradient, within the directions to a row's nearest rows.
  random,  ///< In a random direction: a control, which does not help.
  none,
};

/// A row for each node, as a target and as a context. A kernel uses a table where it lies if that
/// is the context's memory, dense, aligned to 32 bytes and a multiple of 8 columns wide. Otherwise
/// it works on a padded copy. Tables that a kernel writes must not overlap each other, and it
/// throws InputError if they do.
template <typename T>
struct Tables {
  MatrixView<T> target;
  MatrixView<T> context;
};

/// Sums over the pairs.
struct Loss {
  double clean = 0;
  double adversarial = 0;  ///< Before it is multiplied by lambda, and 0 if that is 0.
  double pairs = 0;        ///< The positive pairs' total weight.
};

}  // namespace advgpu
