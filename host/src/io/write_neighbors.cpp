#include <fmt/format.h>

#include <iterator>

#include "advgpu/neighbors.hpp"
#include "advgpu/table_cells.hpp"
#include "host/src/checks.hpp"
#include "host/src/io/input_file.hpp"
#include "host/src/io/write_rows.hpp"
#include "host/src/system/threads.hpp"

namespace advgpu {

void write_neighbors(OutputFile& file, const Names& names, const Neighbors& found,
                     unsigned threads) {
  const std::size_t k = found.nodes.columns();
  require_shape("nodes", found.nodes.view(), found.queries.size(), k);
  require_shape("distances", found.distances.view(), found.queries.size(), k);
  const auto check_name = [&](NodeId node) {
    if (node >= names.size()) throw InputError(fmt::format("node {} has no name", node));
    if (names[node].find('\0') != std::string_view::npos) {
      throw InputError(fmt::format("a table cannot hold the zero byte in {}; write JSON instead",
                                   excerpt(names[node])));
    }
  };
  // Check every node before writing any, since a pipe cannot take back what it was given.
  for (std::size_t i = 0; i < found.nodes.values().size(); ++i) {
    if (found.nodes.values()[i] == kNoNode) continue;
    check_name(found.queries[i / k]);
    check_name(found.nodes.values()[i]);
  }

  const char separator = table_separator(file);
  file.write(fmt::format("node{0}rank{0}neighbor{0}distance\n", separator));
  const auto append = [&](std::string& text, std::size_t row) {
    for (std::size_t rank = 0; rank < k && found.nodes.row(row)[rank] != kNoNode; ++rank) {
      append_cell(text, names[found.queries[row]], separator);
      fmt::format_to(std::back_inserter(text), "{0}{1}{0}", separator, rank + 1);
      append_cell(text, names[found.nodes.row(row)[rank]], separator);
      fmt::format_to(std::back_inserter(text), "{}{}\n", separator, found.distances.row(row)[rank]);
    }
  };
  write_rows(file, found.queries.size(), 32 * (k + 1), resolve_threads(threads), append);
}

}  // namespace advgpu
