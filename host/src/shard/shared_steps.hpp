#pragma once

#include <memory>

#include "host/src/shard/table_shares.hpp"
#include "kernels/tiles.hpp"

namespace advgpu {

/// Returns the most rows of a table that a worker holds copies of, in steps of so many tiles.
std::uint32_t most_fetched_rows(const kernels::Backend& backend, const WorkerGroup& group,
                                std::uint32_t step_tiles);

/// Returns the back end's tile engine for this worker's share of each step. With several workers,
/// that engine first fetches the rows that its tiles read, and afterwards sends each gradient row
/// to its owner. Its calls then wait, and cannot be recorded. It borrows `shares`.
///
/// plan() takes every worker's tiles. A step's tables and squares hold this worker's rows, and the
/// tables have room for most_fetched_rows() more.
std::unique_ptr<kernels::TileEngine> make_shared_tile_engine(kernels::Arena arena,
                                                             const TableShares& shares,
                                                             kernels::TileRound round);

}  // namespace advgpu
