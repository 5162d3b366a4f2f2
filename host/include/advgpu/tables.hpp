// What the skip-gram kernels have in common.
#pragma once

#include <cstdint>
#include <type_traits>

#include "advgpu/matrix.hpp"

namespace advgpu {

inline constexpr std::uint32_t kMaxDim = 1024;

/// The direction in which training perturbs each row, for its second, adversarial loss.
enum class Adversary {
  advt,    ///< Along the loss's gradient.
  iadvt,   ///< Along the gradient, but only within the directions to the row's nearest rows.
  random,  ///< In a random direction. This is a control for experiments, and does not help.
  none,
};

/// The two tables of a skip-gram model, or arrays that go with them, such as their gradients. Each
/// has a row for each node: one for the node as a target, and one for it as a context.
///
/// A kernel uses a table of any width in place if it is in the context's memory and has no gaps
/// between its rows. Otherwise a function works on a copy, and copies any result back, and a plan
/// refuses the table. Tables that a kernel writes must not overlap each other, and it throws
/// InputError if they do.
template <typename T>
struct Tables {
  MatrixView<T> target;
  MatrixView<T> context;

  operator Tables<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {target, context};
  }
};

/// The losses of a batch, summed over its pairs. Divide them by `pairs` for a mean.
struct Loss {
  double clean = 0;
  /// The loss on the perturbed rows, before it is multiplied by lambda. It is 0 if lambda is 0.
  double adversarial = 0;
  double pairs = 0;  ///< The positive pairs' total weight.
};

}  // namespace advgpu
