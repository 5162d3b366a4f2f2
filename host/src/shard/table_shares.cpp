#include "host/src/shard/table_shares.hpp"

#include <algorithm>
#include <utility>

#include "kernels/tables.hpp"

namespace advgpu {
namespace {

/// A CPU's block stays in its cache, and a GPU's is worth a launch.
std::uint32_t transposed_floats(const kernels::Backend& backend) {
  return backend.is_device() ? 1 << 24 : 1 << 18;
}

}  // namespace

TableShares::TableShares(kernels::Arena arena, WorkerGroup& group, kernels::TableShape whole)
    : backend_(arena.backend()),
      group_(group),
      whole_(whole),
      gram_parts_(group.split(backend_.tables().gram_parts(whole))),
      rows_(group.split(whole.nodes, gram_parts_.total())),
      columns_(group.split(whole.stride(), whole.stride() / kernels::kRowAlignment)),
      block_rows_(std::min(rows_.largest(), transposed_floats(backend_) / whole.stride())),
      block_(arena, group.count() > 1 ? whole.offset(block_rows_) : 0) {}

std::uint64_t TableShares::room(std::uint32_t more_rows) const {
  const std::uint64_t rows =
      std::min<std::uint64_t>(std::uint64_t{rows_.largest()} + more_rows, whole_.nodes);
  return std::max(rows * whole_.stride(), std::uint64_t{whole_.nodes} * columns_.largest());
}

void TableShares::transpose(float*& table, float*& spare, bool to_columns) const {
  if (group_.count() == 1) return;
  float* const by_rows = to_columns ? table : spare;
  float* const by_columns = to_columns ? spare : table;
  const std::size_t row_bytes = whole_.stride() * sizeof(float);
  for (std::uint32_t done = 0; done < rows_.largest(); done += block_rows_) {
    const auto rows_of = [&](int worker) -> std::size_t {
      return std::min(block_rows_, rows_.size(worker) - std::min(done, rows_.size(worker)));
    };
    const std::size_t own_rows = rows_of(group_.index());
    // The first list has this worker's rows, and the second has its columns.
    WorkerGroup::Messages slices;
    WorkerGroup::Messages runs;
    for (int peer = 0; peer < group_.count(); ++peer) {
      const std::size_t first = std::min(rows_.first(peer) + done, whole_.nodes);
      runs.push_back({peer, by_columns + first * columns_.size(),
                      rows_of(peer) * columns_.size() * sizeof(float)});
      slices.push_back(peer == group_.index()
                           ? runs.back()
                           : kernels::Message{peer, block_.data() + own_rows * columns_.first(peer),
                                              own_rows * columns_.size(peer) * sizeof(float)});
    }
    if (!to_columns) group_.exchange(memory(), runs, slices);
    for (const auto& [peer, slice, bytes] : slices) {
      if (bytes == 0) continue;
      float* const corner = by_rows + whole_.offset(done) + columns_.first(peer);
      const std::size_t width = bytes / own_rows;
      backend_.copy(to_columns
                        ? kernels::CopyJob{slice, corner, width, own_rows, width, row_bytes}
                        : kernels::CopyJob{corner, slice, width, own_rows, row_bytes, width});
    }
    if (to_columns) group_.exchange(memory(), slices, runs);
  }
  std::swap(table, spare);
}

}  // namespace advgpu
