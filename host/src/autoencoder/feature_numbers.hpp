// Decides the kind and the scale of each column of numbers. docs/autoencoders.md gives the rules.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "advgpu/features.hpp"

namespace advgpu {

/// Calls visit(column, value) for each value of a row that is not zero, missing ones included.
template <typename Visit>
void each_nonzero(const FeatureView& view, std::size_t row, const Visit& visit) {
  if (const auto* dense = std::get_if<MatrixView<const float>>(&view.matrix)) {
    const std::span<const float> values = dense->row(row);
    for (std::size_t column = 0; column < values.size(); ++column) {
      if (values[column] != 0) visit(column, values[column]);
    }
  } else if (const auto* sparse = std::get_if<SparseMatrixView>(&view.matrix)) {
    for (std::uint64_t at = sparse->offsets[row]; at < sparse->offsets[row + 1]; ++at) {
      if (sparse->values[at] != 0) visit(std::size_t{sparse->indices[at]}, sparse->values[at]);
    }
  }
}

/// Beyond 3 units a value grows only as its logarithm, so that no outlier takes over.
inline float scaled_value(const ColumnScale& scale, float value) {
  constexpr double kLinearUnits = 3;
  if (std::isnan(value) || scale.weight == 0) return 0;
  const double units = (static_cast<double>(value) - scale.center) / scale.unit;
  const double excess = std::abs(units) - kLinearUnits;
  return scale.weight *
         static_cast<float>(excess > 0 ? std::copysign(kLinearUnits + std::log1p(excess), units)
                                       : units);
}

/// This is TF-IDF's inverse document frequency.
float rarity_weight(std::size_t holders, std::size_t nodes);

std::string column_label(const FeatureView& view, std::size_t column);

/// A block is many like measurements that share one unit, such as the columns of an embedding.
enum class ColumnKind : std::uint8_t { constant, count, measurement, block };

struct FittedColumns {
  std::vector<ColumnScale> scales;
  std::vector<ColumnKind> kinds;
  std::vector<std::uint32_t> missing;
  std::uint64_t nonzeros = 0;  ///< It leaves the constant columns out.
  float bias_size = 0;         ///< What a last, fixed column should hold, if one is added.
};

/// The view is sound and lies in host memory. Throws InputError for an infinite value.
FittedColumns fit_columns(const FeatureView& view, std::size_t nodes);

}  // namespace advgpu
