// The layout of a table, and the two tables of a skip-gram model.
#pragma once

#include <cstdint>

#include "kernels/math/portable.hpp"

namespace advgpu::kernels {

inline constexpr std::uint32_t kMaxDim = 1024;

/// Rows are padded with zeros to a multiple of this many floats, and aligned to as many.
inline constexpr std::uint32_t kRowAlignment = 8;

enum class Side : std::uint32_t { target, context };

/// Something that each table has one of.
template <typename T>
struct Sides {
  T target{};
  T context{};

  // A choice, since indexing a kernel's argument can move it to local memory.
  ADVGPU_INLINE T operator[](Side side) const { return side == Side::target ? target : context; }
};

struct TableShape {
  std::uint32_t nodes = 0;
  std::uint32_t dim = 0;

  ADVGPU_INLINE std::uint32_t stride() const { return round_up(dim, kRowAlignment); }
  ADVGPU_INLINE std::uint64_t offset(Node node) const { return std::uint64_t{node} * stride(); }
  ADVGPU_INLINE std::uint64_t elements() const { return offset(nodes); }
};

struct LossSum {
  float clean = 0;
  float adversarial = 0;  ///< Before it is multiplied by lambda.
  float pairs = 0;        ///< The positive pairs' total weight.

  ADVGPU_INLINE void operator+=(const LossSum& other) {
    clean += other.clean;
    adversarial += other.adversarial;
    pairs += other.pairs;
  }
};

ADVGPU_INLINE float inverse_or_zero(float x) { return x > 0 ? 1 / x : 0; }

}  // namespace advgpu::kernels
