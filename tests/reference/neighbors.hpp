#pragma once

#include <algorithm>
#include <utility>

#include "tests/reference/dense.hpp"

namespace advgpu::reference {

inline double distance(const Vector& a, const Vector& b, bool cosine) {
  if (!cosine) return norm(plus(a, -1, b));
  const double norms = norm(a) * norm(b);
  return norms == 0 ? 1 : std::max(0.0, 1 - dot(a, b) / norms);
}

/// Every eligible row but `own` after its distance, in order. Empty `eligible` allows all.
inline std::vector<std::pair<double, std::size_t>> by_distance(const Table& table,
                                                               const Vector& query, std::size_t own,
                                                               bool cosine,
                                                               const std::vector<float>& eligible) {
  std::vector<std::pair<double, std::size_t>> others;
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (row == own || (!eligible.empty() && eligible[row] <= 0)) continue;
    others.emplace_back(distance(query, table[row], cosine), row);
  }
  std::ranges::sort(others);
  return others;
}

}  // namespace advgpu::reference
