#pragma once

#include <cstdint>

#include "kernels/math/random.hpp"

namespace advgpu {

enum class LayoutDraw : std::uint64_t { sample, order, axes, jitter };

inline kernels::RandomStream layout_stream(std::uint64_t seed, LayoutDraw draw) {
  return {{seed, kernels::Purpose::evaluate}, static_cast<std::uint64_t>(draw)};
}

}  // namespace advgpu
