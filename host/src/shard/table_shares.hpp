#pragma once

#include "host/src/shard/worker_group.hpp"
#include "kernels/buffer.hpp"
#include "kernels/math/tables.hpp"

namespace advgpu {

/// How the workers divide a table. For the steps each owns a run of rows. A sparse product needs
/// every row but treats each column by itself, so for that each takes a run of columns instead.
/// With one worker, both are the whole table.
class TableShares {
 public:
  /// It borrows the group.
  TableShares(kernels::Arena arena, WorkerGroup& group, kernels::TableShape whole);

  WorkerGroup& group() const { return group_; }
  Memory memory() const { return backend_.is_device() ? Memory::device : Memory::host; }
  kernels::TableShape whole() const { return whole_; }
  /// A worker owns whole parts of the Gram matrix's sum, so that sum keeps its order.
  const Partition& gram_parts() const { return gram_parts_; }
  const Partition& rows() const { return rows_; }
  kernels::TableShape own_rows() const { return {rows_.size(), whole_.dim}; }
  kernels::TableShape own_columns() const { return {whole_.nodes, columns_.size()}; }
  /// Returns the floats that hold any worker's share either way, with room for `more_rows` after
  /// its own.
  std::uint64_t room(std::uint32_t more_rows) const;

  /// Each changes the way in which the share at `table` is held, by moving it to `spare` and
  /// swapping the two pointers. With one worker they do nothing.
  void to_columns(float*& table, float*& spare) const { transpose(table, spare, true); }
  void to_rows(float*& table, float*& spare) const { transpose(table, spare, false); }

 private:
  void transpose(float*& table, float*& spare, bool to_columns) const;

  kernels::Backend& backend_;
  WorkerGroup& group_;
  kernels::TableShape whole_;
  Partition gram_parts_;
  Partition rows_;
  Partition columns_;
  std::uint32_t block_rows_;
  kernels::Buffer<float> block_;  ///< Holds some own rows, cut into each worker's columns.
};

}  // namespace advgpu
