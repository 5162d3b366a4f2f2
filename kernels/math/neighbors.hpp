// Exact nearest neighbours. A fast product of centred rows gives a lower bound on each distance,
// with all its rounding allowed for. Only a pair whose bound could enter the query's list has its
// distance computed, from the rows' differences. So no result depends on how the work is divided.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/tables.hpp"

namespace advgpu::kernels {

inline constexpr std::uint32_t kMaxNeighbors = 1024;

/// `l2` is the Euclidean distance. `cosine` is 1 - cos, and 1 if either row is zero.
enum class Metric { l2, cosine };

struct NeighborJob {
  const float* rows = nullptr;  ///< Padded, with values that pass CheckMagnitudes.
  TableShape shape;
  const Node* queries = nullptr;  ///< If null, rows 0 to query_count - 1. kMasked finds nothing.
  std::uint32_t query_count = 0;
  const float* eligible = nullptr;  ///< If set, only rows with a value above 0 can be neighbours.
  Metric metric = Metric::l2;
  std::uint32_t k = 0;  ///< From 1 to kMaxNeighbors.
  /// query_count x k: nearest first, ties by lower row, never the query itself, and kMasked at an
  /// infinite distance where there are too few.
  Node* neighbors = nullptr;
  float* distances = nullptr;  ///< May be null.
  /// If there are any, the queries are rows of this second table, which is padded like the first.
  /// The search numbers its rows after the first table's, and none of them can be a neighbour.
  const float* outside_rows = nullptr;
  std::uint32_t outside_count = 0;

  ADVGPU_INLINE std::uint64_t point_count() const {
    return std::uint64_t{shape.nodes} + outside_count;
  }

  ADVGPU_INLINE const float* values(std::uint64_t row) const {
    const bool inside = row < shape.nodes;
    return (inside ? rows : outside_rows) + (inside ? row : row - shape.nodes) * shape.stride();
  }

  ADVGPU_INLINE Node query(std::uint64_t index) const {
    if (index >= query_count) return kMasked;
    const Node row = queries != nullptr ? queries[index] : static_cast<Node>(index);
    return row == kMasked || outside_count == 0 ? row : shape.nodes + row;
  }

  ADVGPU_INLINE bool is_eligible(std::uint64_t row) const {
    return row < shape.nodes && (eligible == nullptr || eligible[row] > 0);
  }
};

/// A distance's bits above a row, so that keys order as neighbours do.
using NeighborKey = std::uint64_t;
inline constexpr NeighborKey kNoNeighbor = ~NeighborKey{0};

ADVGPU_INLINE NeighborKey neighbor_key(float distance, Node row) {
  return static_cast<NeighborKey>(bits_of(distance)) << 32 | row;
}

ADVGPU_INLINE float key_distance(NeighborKey key) {
  return key == kNoNeighbor ? INFINITY : float_of(static_cast<std::int32_t>(key >> 32));
}

/// The least keys so far, as a heap with the worst of them first.
struct NeighborList {
  NeighborKey* keys;
  std::uint32_t size;

  ADVGPU_INLINE void offer(NeighborKey key) const {
    if (key >= keys[0]) return;
    std::uint32_t place = 0;
    for (std::uint32_t left = 1; left < size; left = 2 * place + 1) {
      const NeighborKey first = keys[left];
      const NeighborKey second = left + 1 < size ? keys[left + 1] : 0;
      if (greater(first, second) <= key) break;
      keys[place] = greater(first, second);
      place = first < second ? left + 1 : left;
    }
    keys[place] = key;
  }
};

/// A job with its workspace. A row's point is its values times its scale. The table is searched in
/// slices of consecutive rows, so that few queries still fill the processor.
struct NeighborSearch : NeighborJob {
  float* scales = nullptr;  ///< 0 for a zero row.
  float* center = nullptr;  ///< Without it, a common mean would make every bound loose.
  NeighborKey* keys = nullptr;
  std::uint32_t slices = 0;
  std::uint32_t slice_rows = 0;

  ADVGPU_INLINE NeighborList list(std::uint64_t index, std::uint32_t slice) const {
    return {keys + (index * slices + slice) * k, k};
  }

  /// `squares` is the sum of the squared differences of two points.
  ADVGPU_INLINE float distance(float squares, float scale, float other_scale) const {
    if (metric == Metric::l2) return sqrtf(squares);
    return scale == 0 || other_scale == 0 ? 1 : lesser(squares / 2, 2.0F);
  }

  /// For centred points, share(a) + share(b) - a . b is below their cosine distance, or half their
  /// squared Euclidean one, however fp32 sums round. `squares` is the centred point's own.
  ADVGPU_INLINE float share(float squares, float scale) const {
    const float rounding = static_cast<float>(shape.stride() + 16) * 0x1p-22F;
    return squares * (0.5F - rounding) + (metric == Metric::cosine && scale == 0 ? 0.499F : 0);
  }

  /// What a . b - share(b) must exceed for a later row b to enter the list of query a.
  ADVGPU_INLINE float bar(NeighborList nearest, float own_share, float scale) const {
    const float worst = key_distance(nearest.keys[0]);
    // Nothing is nearer than this, and a later row loses a tie. It makes duplicates cheap.
    if (worst <= distance(0, scale, scale)) return INFINITY;
    return own_share - (metric == Metric::l2 ? worst * worst / 2 : worst);
  }
};

/// For each row. It sums in double precision, since the squares of a faint row underflow a float.
struct FindPointScales {
  NeighborSearch search;

  ADVGPU_INLINE void operator()(std::uint64_t row) const {
    const float* values = search.values(row);
    double sums[4] = {};
    for (std::uint32_t column = 0; column < search.shape.stride(); column += 4) {
      for (std::uint32_t i = 0; i < 4; ++i) {
        sums[i] += static_cast<double>(values[column + i]) * values[column + i];
      }
    }
    const double squares = sums[0] + sums[1] + sums[2] + sums[3];
    const double scale = search.metric == Metric::cosine ? 1 / sqrt(squares) : 1;
    search.scales[row] = squares > 1e-76 ? static_cast<float>(scale) : 0;
  }
};

/// For each padded column: the mean of a sample of the points. Only speed depends on it.
struct FindPointCenter {
  NeighborSearch search;

  ADVGPU_INLINE void operator()(std::uint64_t column) const {
    const std::uint32_t step = ceil_div(search.shape.nodes, 251);
    float sum = 0;
    float count = 0;
    for (Node row = 0; row < search.shape.nodes; row += step) {
      sum += search.rows[search.shape.offset(row) + column] * search.scales[row];
      count += search.scales[row] != 0 ? 1 : 0;  // Untrained rows are zero, and far from the rest.
    }
    search.center[column] = sum * inverse_or_zero(count);
  }
};

/// For each query: merges its slices' lists and writes them out in order.
struct FinishNeighbors {
  NeighborSearch search;

  ADVGPU_INLINE void operator()(std::uint64_t index) const {
    const NeighborList nearest = search.list(index, 0);
    for (std::uint32_t i = search.k; i < search.slices * search.k; ++i) {
      nearest.offer(nearest.keys[i]);
    }
    for (std::uint32_t rank = search.k; rank-- > 0;) {
      const std::uint64_t place = index * search.k + rank;
      search.neighbors[place] = static_cast<Node>(nearest.keys[0]);
      if (search.distances != nullptr) search.distances[place] = key_distance(nearest.keys[0]);
      nearest.offer(0);
    }
  }
};

}  // namespace advgpu::kernels
