// A graph as the kernels see it.
#pragma once

#include <cstdint>

#include "kernels/math/alias.hpp"

namespace advgpu::kernels {

/// The first index in [begin, end) whose element is not below `value`, or `end`.
template <typename T>
ADVGPU_INLINE std::uint64_t lower_bound(const T* sorted, std::uint64_t begin, std::uint64_t end,
                                        T value) {
  if (begin >= end) return begin;
  // No branch depends on the data, since half of them would be mispredicted.
  for (std::uint64_t left = end - begin; left > 1; left -= left / 2) {
    begin += sorted[begin + left / 2 - 1] < value ? left / 2 : 0;
  }
  return begin + (sorted[begin] < value ? 1 : 0);
}

/// The sum of the values before `index`, from their running sums.
ADVGPU_INLINE std::uint64_t sum_before(const std::uint64_t* sums, std::uint64_t index) {
  return index > 0 ? sums[index - 1] : 0;
}

/// Where the run of equal keys that has `place` ends. Most runs are short, so it gallops.
ADVGPU_INLINE std::uint32_t run_end(const std::uint32_t* sorted, std::uint32_t place,
                                    std::uint32_t size) {
  const std::uint32_t key = sorted[place];
  std::uint32_t reach = 1;
  while (place + reach < size && sorted[place + reach] == key) reach *= 2;
  return static_cast<std::uint32_t>(
      lower_bound(sorted, place + reach / 2 + 1, lesser(place + reach, size), key + 1));
}

/// One node's span of edges.
struct Row {
  std::uint64_t begin = 0;
  std::uint32_t degree = 0;

  ADVGPU_INLINE std::uint64_t end() const { return begin + degree; }
};

inline constexpr std::uint64_t kNoEdge = ~std::uint64_t{0};

struct GraphRef {
  std::uint32_t nodes = 0;
  const std::uint64_t* offsets = nullptr;
  const Node* neighbors = nullptr;
  // These three are null for an unweighted graph.
  const float* weights = nullptr;
  const AliasEntry* alias = nullptr;
  const float* mean_weights = nullptr;  ///< Of each node's edges.
  bool directed = false;

  ADVGPU_INLINE Row row(Node node) const {
    const std::uint64_t begin = offsets[node];
    return {begin, static_cast<std::uint32_t>(offsets[node + 1] - begin)};
  }

  ADVGPU_INLINE float weight(std::uint64_t edge) const {
    return weights != nullptr ? weights[edge] : 1.0F;
  }

  ADVGPU_INLINE float mean_weight(Node node) const {
    return mean_weights != nullptr ? mean_weights[node] : 1.0F;
  }

  /// The sum of a node's weights.
  ADVGPU_INLINE double strength(Node node) const {
    return static_cast<double>(mean_weight(node)) * row(node).degree;
  }

  /// The edge in `from` that leads to `to`, or kNoEdge.
  ADVGPU_INLINE std::uint64_t find(Row from, Node to) const {
    const std::uint64_t edge = lower_bound(neighbors, from.begin, from.end(), to);
    return edge < from.end() && neighbors[edge] == to ? edge : kNoEdge;
  }

  /// The node that an edge leaves.
  ADVGPU_INLINE Node source(std::uint64_t edge) const {
    return static_cast<Node>(lower_bound(offsets, 0, nodes, edge + 1) - 1);
  }

  /// An edge of a row that has one, by weight.
  ADVGPU_INLINE std::uint64_t draw_edge(Row from, std::uint64_t bits) const {
    return from.begin + (alias != nullptr ? draw_alias(alias + from.begin, from.degree, bits)
                                          : scale_bits(bits, from.degree));
  }
};

/// Calls visit(edge in a, edge in b) for each node in both rows, in ascending order, until it
/// returns true. It searches the longer row, so a hub costs only a logarithm.
template <typename Visit>
ADVGPU_INLINE void for_common_neighbors(const Node* a_neighbors, Row a, const Node* b_neighbors,
                                        Row b, Visit visit) {
  const bool a_is_shorter = a.degree <= b.degree;
  const Node* scanned = a_is_shorter ? a_neighbors : b_neighbors;
  const Node* searched = a_is_shorter ? b_neighbors : a_neighbors;
  const Row shorter = a_is_shorter ? a : b;
  const Row longer = a_is_shorter ? b : a;
  std::uint64_t found = longer.begin;
  for (std::uint64_t edge = shorter.begin; edge < shorter.end(); ++edge) {
    const Node node = scanned[edge];
    std::uint64_t reach = 1;
    while (found + reach < longer.end() && searched[found + reach] < node) reach *= 2;
    found = lower_bound(searched, found + reach / 2, lesser(found + reach, longer.end()), node);
    if (found == longer.end()) return;
    if (searched[found] != node) continue;
    if (visit(a_is_shorter ? edge : found, a_is_shorter ? found : edge)) return;
  }
}

}  // namespace advgpu::kernels
