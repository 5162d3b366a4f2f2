#pragma once

#include "advgpu/tables.hpp"
#include "kernels/buffer.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu {

/// Waits.
inline Loss total_loss(const kernels::Buffer<kernels::LossSum>& parts) {
  Loss total;
  for (const kernels::LossSum& part : parts.to_host()) {
    total.clean += part.clean;
    total.adversarial += part.adversarial;
    total.pairs += part.pairs;
  }
  return total;
}

}  // namespace advgpu
