// The steps of a neighbour search that all back ends share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/buffer.hpp"
#include "kernels/neighbors.hpp"

namespace advgpu::kernels {

/// Slices are a multiple of this many rows.
inline constexpr std::uint32_t kSliceRows = 256;

/// Each slice has a list of k for each query, and one thread merges a query's lists. So a large k
/// gets fewer slices, and each has several times k rows.
inline std::uint32_t rows_of_a_slice(const NeighborJob& job, std::uint32_t wanted_slices) {
  constexpr std::uint32_t kMostKeysOfAQuery = 1 << 16;
  const std::uint32_t slices = lesser(wanted_slices, kMostKeysOfAQuery / job.k);
  return round_up(greater<std::uint32_t>(ceil_div(job.shape.nodes, slices), 4 * job.k), kSliceRows);
}

class SearchWorkspace {
 public:
  SearchWorkspace(Arena arena, const NeighborJob& largest, std::uint32_t wanted_slices)
      : backend_(arena.backend()),
        slice_rows_(rows_of_a_slice(largest, wanted_slices)),
        slices_(ceil_div(largest.shape.nodes, slice_rows_)),
        scales_(arena, largest.point_count()),
        center_(arena, largest.shape.stride()),
        keys_(arena, std::size_t{largest.query_count} * slices_ * largest.k) {}

  /// `scan(search)` offers each slice's rows, in ascending order, to each query's list.
  template <typename Scan>
  void search(const NeighborJob& job, const Scan& scan) {
    if (job.query_count == 0) return;
    keys_.fill(0xFF);
    const NeighborSearch search{job,          scales_.data(), center_.data(),
                                keys_.data(), slices_,        slice_rows_};
    backend_.neighbors().for_each(scales_.size(), FindPointScales{search});
    backend_.neighbors().for_each(center_.size(), FindPointCenter{search});
    scan(search);
    backend_.neighbors().for_each(job.query_count, FinishNeighbors{search});
  }

 private:
  Backend& backend_;
  std::uint32_t slice_rows_;
  std::uint32_t slices_;
  Buffer<float> scales_;
  Buffer<float> center_;
  Buffer<NeighborKey> keys_;
};

}  // namespace advgpu::kernels
