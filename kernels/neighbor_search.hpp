// The steps of a neighbour search that all back ends share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/buffer.hpp"
#include "kernels/neighbors.hpp"

namespace advgpu::kernels {

/// Slices are a multiple of this many rows.
inline constexpr std::uint32_t kSliceRows = 256;

class SearchWorkspace {
 public:
  SearchWorkspace(Arena arena, const NeighborJob& largest, std::uint32_t wanted_slices)
      : backend_(arena.backend()),
        slice_rows_(round_up(ceil_div(largest.shape.nodes, wanted_slices), kSliceRows)),
        slices_(ceil_div(largest.shape.nodes, slice_rows_)),
        scales_(arena, largest.shape.nodes),
        center_(arena, largest.shape.stride()),
        keys_(arena, std::size_t{largest.query_count} * slices_ * largest.k) {}

  /// `scan(search)` offers each slice's rows, in ascending order, to each query's list.
  template <typename Scan>
  void search(const NeighborJob& job, Scan scan) {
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
