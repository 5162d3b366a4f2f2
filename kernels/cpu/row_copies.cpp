#include <algorithm>
#include <cstring>

#include "kernels/cpu/operations.hpp"
#include "kernels/cpu/team.hpp"
#include "kernels/tiles.hpp"

namespace advgpu::kernels::cpu {

void copy_rows(const RowCopyJob& job, int threads) {
  constexpr std::size_t kGrain = 1024;
  constexpr std::size_t kRowsAhead = 8;
  constexpr std::size_t kLineBytes = 64;
  const std::size_t bytes = job.row_bytes;
  const auto listed_row = [&](std::size_t index) {
    return static_cast<std::byte*>(job.table) + job.listed[index] * bytes;
  };
  share_ranges(job.count, kGrain, threads,
               [&](std::size_t begin, std::size_t end, std::size_t /*member*/) {
                 for (std::size_t index = begin; index < end; ++index) {
                   const std::byte* const ahead = listed_row(std::min(index + kRowsAhead, end - 1));
                   for (std::size_t at = 0; at < bytes; at += kLineBytes) prefetch(ahead + at);
                   std::byte* const packed = static_cast<std::byte*>(job.packed) + index * bytes;
                   job.unpacks ? std::memcpy(listed_row(index), packed, bytes)
                               : std::memcpy(packed, listed_row(index), bytes);
                 }
               });
}

}  // namespace advgpu::kernels::cpu
