// Lets the first worker write out an array that no worker holds whole.
#pragma once

#include <exception>
#include <functional>
#include <string_view>
#include <vector>

#include "host/src/shard/worker_group.hpp"
#include "kernels/device.hpp"

namespace advgpu {

/// Returns one or more rows of an array from row `first` on, in host memory, until the next call.
template <typename T>
using RowBlocks = std::function<MatrixView<const T>(std::size_t first)>;

/// Calls visit(its first row, block) for the blocks of an array of so many rows, in order.
template <typename T, typename Visit>
void for_each_block(std::size_t rows, const RowBlocks<T>& blocks, const Visit& visit) {
  for (std::size_t first = 0; first < rows;) {
    const MatrixView<const T> block = blocks(first);
    visit(first, block);
    first += block.rows;
  }
}

/// Passes on a block's bytes without its padding, in as few runs as it can.
template <typename T, typename Take>
void for_each_run_of_bytes(MatrixView<const T> block, const Take& take) {
  const std::size_t run_rows = block.stride == block.columns ? block.rows : 1;
  for (std::size_t row = 0; row < block.rows; row += run_rows) {
    take(std::string_view(reinterpret_cast<const char*>(block.row(row).data()),
                          run_rows * block.columns * sizeof(T)));
  }
}

/// Calls `use` on the first worker, while the others send it the rows that it asks for. `own` has
/// this worker's `rows`. `backend` is needed only if those are in device memory. If `use` throws,
/// the others return as usual.
template <typename T>
void lend_rows(WorkerGroup& group, kernels::Backend* backend, MatrixView<const T> own,
               const Partition& rows, const std::function<void(const RowBlocks<T>&)>& use) {
  constexpr std::size_t kBlockBytes = std::size_t{2} << 20;
  constexpr std::uint64_t kDone = ~std::uint64_t{0};
  const std::size_t row_bytes = own.columns * sizeof(T);
  std::vector<T> block;
  const auto message_from = [&](std::size_t first, int peer) {
    const int owner = rows.owner(static_cast<std::uint32_t>(first));
    const std::size_t left = rows.first(owner + 1) - first;
    block.resize(std::min(kernels::ceil_div(kBlockBytes, row_bytes), left) * own.columns);
    const kernels::Message message{peer, block.data(), block.size() * sizeof(T)};
    if (owner != rows.own()) return message;
    const kernels::CopyJob copy{block.data(), own.row(first - rows.first()).data(),
                                row_bytes,    block.size() / own.columns,
                                row_bytes,    own.stride * sizeof(T)};
    own.memory == Memory::device ? backend->copy(copy) : kernels::copy_on_host(copy);
    return message;
  };

  if (!group.is_first()) {
    for (std::uint64_t first = 0; rows.workers() > 1;) {
      group.exchange(Memory::host, {}, {{0, &first, sizeof(first)}});
      if (first == kDone) break;
      group.exchange(Memory::host, {message_from(first, 0)}, {});
    }
    return;
  }
  const RowBlocks<T> blocks = [&](std::uint64_t first) -> MatrixView<const T> {
    const int owner = rows.owner(static_cast<std::uint32_t>(first));
    if (owner == 0 && own.memory == Memory::host) {
      return {own.row(first).data(), own.rows - first, own.columns, own.stride};
    }
    group.exchange(Memory::host, {{owner, &first, sizeof(first)}}, {message_from(first, owner)});
    return {block.data(), block.size() / own.columns, own.columns};
  };
  std::exception_ptr error;
  try {
    use(blocks);
  } catch (...) {
    error = std::current_exception();
  }
  std::uint64_t done = kDone;
  for (int peer = 1; peer < rows.workers(); ++peer) {
    group.exchange(Memory::host, {{peer, &done, sizeof(done)}}, {});
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace advgpu
