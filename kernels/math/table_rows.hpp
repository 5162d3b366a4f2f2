// The operations on single rows of a table.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/fault_report.hpp"
#include "kernels/math/normal.hpp"
#include "kernels/math/random.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

/// Fills kRowAlignment columns. A node of zero degree keeps a zero row: nothing will train it.
struct InitRows {
  float* rows;
  TableShape shape;
  const float* degrees;  ///< If null, every row is filled.
  StreamKey key;
  float scale;
  bool normal;          ///< Normal with deviation `scale`, or else uniform in +-scale.
  Node first_node = 0;  ///< The node of the first of `rows`.

  ADVGPU_INLINE std::uint64_t count() const { return shape.elements() / kRowAlignment; }

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t first = index * kRowAlignment;
    const auto column = static_cast<std::uint32_t>(first % shape.stride());
    const float factor =
        degrees == nullptr || degrees[first_node + first / shape.stride()] > 0 ? scale : 0;
    RandomStream random(key, shape.offset(first_node) / kRowAlignment + index);
    for (std::uint32_t i = 0; i < kRowAlignment; i += 2) {
      const std::uint64_t bits = random.bits();
      float x = static_cast<float>(static_cast<std::int32_t>(bits)) * 0x1p-31F;
      float y = static_cast<float>(static_cast<std::int32_t>(bits >> 32)) * 0x1p-31F;
      if (normal)
        normal_pair(static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32), x, y);
      rows[first + i] = column + i < shape.dim && factor != 0 ? factor * x : 0;
      rows[first + i + 1] = column + i + 1 < shape.dim && factor != 0 ? factor * y : 0;
    }
  }
};

/// Scales a row by the inverse of its given norm.
struct DivideRows {
  float* rows;
  TableShape shape;
  const float* norms;

  ADVGPU_INLINE std::uint64_t count() const { return shape.elements() / kRowAlignment; }

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t first = index * kRowAlignment;
    const float factor = inverse_or_zero(norms[first / shape.stride()]);
    for (std::uint32_t i = 0; i < kRowAlignment; ++i) rows[first + i] *= factor;
  }
};

struct FillValues {
  float* values;
  float value;

  ADVGPU_INLINE void operator()(std::uint64_t index) const { values[index] = value; }
};

/// One of `count` partial sums, in a fixed order. Neighbouring sums read neighbouring values.
struct PartialSums {
  const float* values;
  std::uint64_t size;
  double* sums;
  std::uint64_t count;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    double sum = 0;
    for (std::uint64_t i = index; i < size; i += count) sum += values[i];
    sums[index] = sum;
  }
};

/// For each column of each group of kGroup rows: writes the group's sum, and leaves zeros in it.
template <typename T>
struct DrainRows {
  static constexpr std::uint64_t kGroup = 64;

  T* values;
  std::uint64_t rows;
  std::uint32_t columns;
  double* sums;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t first = index / columns * kGroup;
    T* const column = values + first * columns + index % columns;
    const std::uint64_t count = lesser(rows - first, std::uint64_t{kGroup});
    double sum = 0;
    for (std::uint64_t i = 0; i < count; ++i) sum += column[i * columns];
    for (std::uint64_t i = 0; i < count; ++i) column[i * columns] = 0;
    sums[index] = sum;
  }
};

/// For each kRowAlignment columns of each row: copies them between rows of different widths.
struct CopyRows {
  const float* from;
  std::uint32_t from_width;
  float* to;
  std::uint32_t to_width;

  ADVGPU_INLINE std::uint32_t row_parts() const { return ceil_div(to_width, kRowAlignment); }

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const std::uint64_t row = index / row_parts();
    const auto first = static_cast<std::uint32_t>(index % row_parts()) * kRowAlignment;
    const std::uint32_t end = lesser(first + kRowAlignment, lesser(from_width, to_width));
    for (std::uint32_t i = first; i < end; ++i) to[row * to_width + i] = from[row * from_width + i];
  }
};

/// Reports the rows with a value that is not finite, or whose squares could overflow.
struct CheckMagnitudes {
  static constexpr float kLimit = 1e15F;

  const float* rows;
  TableShape shape;
  FaultReport report{};

  ADVGPU_INLINE void operator()(std::uint64_t row) const {
    const float* values = rows + row * shape.stride();
    std::uint32_t sound = 0;
    for (std::uint32_t i = 0; i < shape.dim; ++i) sound += fabsf(values[i]) <= kLimit ? 1 : 0;
    if (sound != shape.dim) report(GraphFault::neighbor_range, row);
  }
};

}  // namespace advgpu::kernels
