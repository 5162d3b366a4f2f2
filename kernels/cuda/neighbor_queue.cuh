// The exact half of the neighbour search: a warp's candidates, their fp32 distances and the bars.
#pragma once

#include "kernels/cuda/warp.cuh"
#include "kernels/math/neighbors.hpp"

namespace advgpu::kernels::cuda {

inline constexpr int kWarpQueries = 64;

/// Adding zero keeps the product out of the next sum's FMA, so equal rows give equal points.
ADVGPU_DEVICE Float4 scale_point(Float4 point, float scale) {
  ADVGPU_UNROLL
  for (int i = 0; i < 4; ++i) point[i] = fmaf(point[i], scale, 0);
  return point;
}

/// Only lane q % 32 touches the list of the warp's query q, so the lists need no locks.
class NeighborQueue {
 public:
  struct Shared {
    Float4 bars[2][8];  ///< Query q's is [q / 32][q % 8][q / 8 % 4], as the sums lie in lanes.
    Node query_rows[kWarpQueries];
    int queries[2 * kWarpSize];
    Node rows[2 * kWarpSize];
    NeighborKey keys[kWarpSize];
  };

  /// Synchronise the warp before using it.
  ADVGPU_DEVICE NeighborQueue(const NeighborSearch& search, const float* shares, Shared& shared,
                              std::uint32_t first_query, std::uint32_t slice)
      : search_(search),
        shares_(shares),
        shared_(shared),
        first_query_(first_query),
        slice_(slice) {
    for (int query = lane_index(); query < kWarpQueries; query += kWarpSize) {
      shared.query_rows[query] = search.query(first_query + query);
      bar(query) = row_of(query) == kMasked ? INFINITY : -INFINITY;
    }
  }

  ADVGPU_DEVICE Node row_of(int query) const { return shared_.query_rows[query]; }

  /// Of the lane's four queries in one half of the warp's.
  ADVGPU_DEVICE Float4 bars(int half) const {
    return simt::load<Float4>(&shared_.bars[half][lane_index() / 4]);
  }

  /// Takes a candidate from each lane that has one. False if none had.
  ADVGPU_DEVICE bool push(bool has_one, int query, Node row) {
    const std::uint32_t lanes = simt::ballot(has_one);
    if (has_one) {
      const int place = size_ + count_lower_lanes(lanes);
      shared_.queries[place] = query;
      shared_.rows[place] = row;
    }
    size_ += count_bits(lanes);
    if (size_ >= kWarpSize) settle();
    return lanes != 0;
  }

  /// Offers the last 32 candidates, or all if there are fewer, to their lists.
  ADVGPU_DEVICE void settle() {
    const int count = lesser(size_, kWarpSize);
    size_ -= count;
    simt::sync_warp();
    ADVGPU_NO_UNROLL
    for (int first = 0; first < count; first += kWarpSize / kPairLanes) {
      find_key(lesser(first + lane_index() / kPairLanes, count - 1), first);
    }
    std::uint32_t own = 0;
    for (int i = 0; i < count; ++i) {
      own |= shared_.queries[size_ + i] % kWarpSize == lane_index() ? 1U << i : 0;
    }
    simt::sync_warp();
    for (; own != 0; own &= own - 1) {
      const int query = shared_.queries[size_ + lowest_bit(own)];
      const NeighborList nearest = search_.list(first_query_ + query, slice_);
      const float share = shares_[row_of(query)];
      const float scale = search_.scales[row_of(query)];
      nearest.offer(shared_.keys[lowest_bit(own)]);
      bar(query) = search_.bar(nearest, share, scale);
    }
    simt::sync_warp();
  }

 private:
  static constexpr int kPairLanes = 4;

  ADVGPU_DEVICE float& bar(int query) const {
    return shared_.bars[query / 32][query % 8][query / 8 % 4];
  }

  ADVGPU_DEVICE void find_key(int index, int first) const {
    const Node own = row_of(shared_.queries[size_ + index]);
    const Node row = shared_.rows[size_ + index];
    const float own_scale = search_.scales[own];
    const float scale = search_.scales[row];
    const float* own_values = search_.values(own);
    const float* values = search_.rows + search_.shape.offset(row);
    float squares = 0;
    const std::uint32_t stride = search_.shape.stride();
    // A batch's loads are issued before the first is used.
    constexpr int kBatch = 3;
    constexpr std::uint32_t kStep = 4 * kPairLanes;
    ADVGPU_NO_UNROLL
    for (std::uint32_t column = lane_index() % kPairLanes * 4; column < stride;
         column += kBatch * kStep) {
      Float4 own_parts[kBatch];
      Float4 parts[kBatch];
      ADVGPU_UNROLL
      for (std::uint32_t i = 0, at = column; i < kBatch; ++i, at += kStep) {
        own_parts[i] = at < stride ? simt::load<Float4>(own_values + at) : Float4{};
        parts[i] = at < stride ? simt::load<Float4>(values + at) : Float4{};
      }
      ADVGPU_UNROLL
      for (int i = 0; i < kBatch; ++i) {
        Float4 difference = scale_point(own_parts[i], own_scale);
        add_scaled(difference, -1, scale_point(parts[i], scale));
        squares += dot(difference, difference);
      }
    }
    const float distance = search_.distance(lane_sum<kPairLanes>(squares), own_scale, scale);
    if (lane_index() == (index - first) * kPairLanes) {
      shared_.keys[index] = row == own ? kNoNeighbor : neighbor_key(distance, row);
    }
  }

  const NeighborSearch& search_;
  const float* shares_;
  Shared& shared_;
  std::uint32_t first_query_;
  std::uint32_t slice_;
  int size_ = 0;
};

}  // namespace advgpu::kernels::cuda
