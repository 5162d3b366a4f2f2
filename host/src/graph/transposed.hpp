#pragma once

#include <numeric>

#include "advgpu/features.hpp"

namespace advgpu {

/// Each row of the result has its indices ascending.
inline SparseMatrix transposed(const SparseMatrixView& view) {
  const std::uint64_t entries = view.offsets[view.rows];
  SparseMatrix result{view.rows, std::vector<std::uint64_t>(view.columns + 1),
                      std::vector<std::uint32_t>(entries), std::vector<float>(entries)};
  for (std::uint64_t entry = 0; entry < entries; ++entry) ++result.offsets[view.indices[entry]];
  std::inclusive_scan(result.offsets.begin(), result.offsets.end(), result.offsets.begin());
  // Each column fills from its end, which leaves its offset at its start.
  for (auto row = static_cast<std::uint32_t>(view.rows); row-- > 0;) {
    for (std::uint64_t entry = view.offsets[row]; entry < view.offsets[row + 1]; ++entry) {
      const std::uint64_t place = --result.offsets[view.indices[entry]];
      result.indices[place] = row;
      result.values[place] = view.values[entry];
    }
  }
  return result;
}

}  // namespace advgpu
