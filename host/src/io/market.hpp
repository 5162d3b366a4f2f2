// The Matrix Market format, for graphs and for features.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "advgpu/graph.hpp"
#include "host/src/io/numbers.hpp"

namespace advgpu {

struct MarketFile {
  /// Reads as far as the first entry. `advice` ends the message for a file of another kind.
  MarketFile(const InputFile& source, std::string_view advice);

  /// At most as many as the file has room for, which bounds the sizes before anything is allocated.
  std::uint64_t possible_entries() const;

  /// As read_rows, with `visit(state, row, cell, value)` for each entry. A cell's row and column
  /// count from 1, and are at most kMaxNodes. In a pattern the value is empty. With `both_ways`, an
  /// entry of a symmetric matrix is visited in both its places.
  template <typename Make, typename Visit>
  auto read(int threads, bool both_ways, const Make& make, const Visit& visit) const {
    using State = decltype(make(0));
    Edge next{1, 1};  // A dense matrix lists its columns in turn, on one thread.
    auto parts = read_rows(
        file, {}, body, dense ? 1 : threads,
        [&](std::size_t bytes) { return std::pair<State, std::uint64_t>(make(bytes), 0); },
        [&](auto& part, const Row& row) {
          if (row.marked) return;
          if (row.filled != fields) {
            file.fail(row.start,
                      fmt::format("{} fields where an entry has {}", row.filled, fields));
          }
          if (++part.second > entries) return;
          const Edge cell = dense ? next : Edge{index(row, 0, rows), index(row, 1, columns)};
          const std::string_view value = row[dense ? 0 : 2];
          visit(part.first, row, cell, value);
          if (mirrored && both_ways && cell.source != cell.target) {
            visit(part.first, row, Edge{cell.target, cell.source}, value);
          }
          if (dense && ++next.source > rows)
            next = {mirrored ? cell.target + 1 : 1, cell.target + 1};
        });
    std::vector<State> states;
    std::uint64_t found = 0;
    for (auto& [state, count] : parts) {
      states.push_back(std::move(state));
      found += count;
    }
    if (found == entries) return states;
    file.fail(size_line,
              fmt::format("it declares {} entries, but the file has {}", entries, found));
  }

  NodeId index(const Row& row, std::size_t field, std::uint64_t limit) const {
    const std::uint64_t value = parse_count(row[field]).value_or(0);
    if (value != 0 && value <= limit) return static_cast<NodeId>(value);
    file.fail(row.start,
              fmt::format("the index {} is not from 1 to {}", excerpt(row[field]), limit));
  }

  const InputFile& file;
  bool dense = false;
  bool mirrored = false;
  const char* unusual_banner = nullptr;  ///< Set if the values are complex or skew-symmetric.
  std::size_t fields = 0;                ///< In an entry.
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  std::uint64_t entries = 0;
  const char* size_line = nullptr;  ///< Null if the file has only comments.
  const char* body = nullptr;
};

}  // namespace advgpu
