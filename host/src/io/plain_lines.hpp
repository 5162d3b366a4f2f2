// The fast path for the lines of which large graphs are made.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "host/src/graph/edge_records.hpp"

namespace advgpu {

/// Takes lines without quotes, padding or comments, and with a positive weight if there is one.
struct PlainLines {
  char separator = ' ';
  std::size_t width = 2;
  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  bool integers = false;     ///< Whether a node that is not an integer needs a closer look.
  std::string header_start;  ///< A line with this first field may repeat the header.

  /// Stops at any other line, for the general reader to judge, and returns its start.
  const char* operator()(EdgeRun& run, const char* at, const char* end) const;
};

}  // namespace advgpu
