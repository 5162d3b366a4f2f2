// How a row's gradient becomes its perturbation. pair_step.hpp says what `Ops` is.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/normal.hpp"
#include "kernels/math/random.hpp"
#include "kernels/math/row_layout.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

inline constexpr int kBasisSize = 5;

/// iAdvT's unit directions from each row to its nearest rows. They are formed when used, from a
/// frozen copy of the table, which takes a fifth of the memory that storing them would.
struct BasisRef {
  const float* rows = nullptr;
  const Node* neighbors =
      nullptr;  ///< kBasisSize for each row; any id past the last row means none.
  const float* distances = nullptr;
  float* pulls = nullptr;  ///< If set, it sums the gradient along each direction.
};

struct RowAtStep {
  Side side;
  Node node;
  std::uint64_t step;
};

/// Four columns of a row's Gaussian noise.
struct NoiseRow {
  std::uint64_t seed;
  RowAtStep row;
  std::uint32_t dim;

  ADVGPU_INLINE void draw(std::uint32_t first_column, float& a, float& b, float& c,
                          float& d) const {
    const std::uint64_t item =
        (row.step >> 32 << 1 | static_cast<std::uint64_t>(row.side)) << 32 | row.node;
    const philox4x32_ctr_t words =
        RandomStream({seed, Purpose::noise, static_cast<std::uint32_t>(row.step)}, item)
            .block(first_column / 4);
    normal_pair(words.v[0], words.v[1], a, b);
    normal_pair(words.v[2], words.v[3], c, d);
    a *= first_column < dim ? 1.0F : 0.0F;
    b *= first_column + 1 < dim ? 1.0F : 0.0F;
    c *= first_column + 2 < dim ? 1.0F : 0.0F;
    d *= first_column + 3 < dim ? 1.0F : 0.0F;
  }
};

enum class PerturbationKind { gradient, directions, noise, given };

struct PerturbationRule {
  PerturbationKind kind = PerturbationKind::gradient;
  TableShape shape;
  std::uint64_t seed = 0;
  Sides<BasisRef> bases;
  Sides<const float*> given;
  RowLayout layout;

  ADVGPU_INLINE bool needs_gradient() const {
    return kind == PerturbationKind::gradient || kind == PerturbationKind::directions;
  }
  /// Eq. 16 differentiates the loss with its adaptive scales, and Eq. 11 the clean one.
  ADVGPU_INLINE bool follows_scaled_loss() const { return kind == PerturbationKind::directions; }

  /// Replaces the gradient by the perturbation. A rule that needs no gradient is given zeros.
  template <typename Ops>
  ADVGPU_ROW_INLINE void apply(const Ops& ops, RowAtStep row, float epsilon,
                               typename Ops::Sum& sum) const {
    if (kind == PerturbationKind::directions) return along_directions(ops, row, epsilon, sum);
    if (kind == PerturbationKind::given) {
      return ops.add(sum, 1, ops.load_table(given[row.side] + layout.offset(shape, row.node)));
    }
    if (kind == PerturbationKind::noise) ops.draw(sum, NoiseRow{seed, row, shape.dim});
    ops.scale(sum, epsilon * inverse_or_zero(sqrtf(ops.dot(sum, sum))));
  }

 private:
  template <typename Ops>
  ADVGPU_ROW_INLINE void along_directions(const Ops& ops, RowAtStep row, float epsilon,
                                          typename Ops::Sum& sum) const {
    const BasisRef basis = bases[row.side];
    const std::uint64_t first = std::uint64_t{row.node} * kBasisSize;
    const auto own = ops.load_table(basis.rows + layout.offset(shape, row.node));
    const auto neighbor = [&](int k) {
      const Node node = basis.neighbors[first + k];
      return ops.load_table(basis.rows +
                            layout.offset(shape, node < shape.nodes ? node : row.node));
    };
    float factors[kBasisSize];
    float squares = 0;
    ADVGPU_UNROLL
    for (int k = 0; k < kBasisSize; ++k) {
      const float inverse = inverse_or_zero(basis.distances[first + k]);
      const float pull = inverse * ops.dot_with_difference(sum, neighbor(k), own);
      if (basis.pulls != nullptr && ops.is_leader()) basis.pulls[first + k] += pull;
      squares += pull * pull;
      factors[k] = pull * inverse;
    }
    const float size = epsilon * inverse_or_zero(sqrtf(squares));
    ops.clear(sum);
    ADVGPU_UNROLL
    for (int k = 0; k < kBasisSize; ++k)
      ops.add_difference(sum, size * factors[k], neighbor(k), own);
  }
};

}  // namespace advgpu::kernels
