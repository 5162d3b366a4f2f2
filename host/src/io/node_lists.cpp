#include <fmt/format.h>

#include <algorithm>

#include "advgpu/labels.hpp"
#include "host/src/io/table.hpp"

namespace advgpu {

std::vector<NodeId> read_nodes(const std::filesystem::path& path, const Names& names,
                               const TableOptions& options) {
  InputFile file(path);
  file.expect_text();
  const NameIndex index(names);
  // In a plain list, a space is a part of a name.
  TableOptions layout = options;
  if (!layout.separator && file.bytes().find_first_of("\t,;") == std::string_view::npos) {
    layout.separator = '\t';
  }
  const Table table(file, layout, [&](const Row& row, ColumnKeys keys) {
    if (find_node(index, row[0]) != kNoNode) return HeaderSign::data;
    return std::ranges::any_of(keys, is_node_key) ? HeaderSign::strong : HeaderSign::none;
  });
  if (table.sample().empty()) table.fail("it lists no nodes");
  const auto named = std::ranges::find_if(table.keys(), is_node_key);
  const std::size_t column = named == table.keys().end() ? 0 : named - table.keys().begin();

  std::vector<NodeId> nodes;
  table.each_row([&](const Row& row) {
    // Names on one line would otherwise pass for a row, of which only the first is read.
    if (table.header_start() == nullptr && row.filled > 1) {
      file.fail(row.start, "list one node on each line, or give the nodes' column the header node");
    }
    nodes.push_back(find_node(index, file, row, column, side_of_key(table.key(column))));
    if (nodes.back() == kNoNode) {
      file.fail(row.start, fmt::format("the node {} is unknown", excerpt(row[column])));
    }
  });
  return nodes;
}

}  // namespace advgpu
