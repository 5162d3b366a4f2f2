#include "advgpu/labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/src/io/table.hpp"

namespace advgpu {
namespace {

struct LabelColumns {
  std::size_t node = 0;
  std::size_t label = 1;
  bool many = false;  ///< Every field from `label` on is a label.
};

LabelColumns find_label_columns(const Table& table, const LabelOptions& options,
                                const NameIndex& index) {
  using Positions = std::vector<std::size_t>;
  const auto& keys = table.keys();
  Positions left = table.used_columns();
  const auto those = [&](bool (*test)(std::string_view)) {
    Positions found = left;
    std::erase_if(found, [&](std::size_t column) { return !test(table.key(column)); });
    return found;
  };
  LabelColumns columns;
  if (!options.label_column.empty()) {
    columns.label = table.column(options.label_column, "label_column");
    std::erase(left, columns.label);
  }
  if (left.size() < (options.label_column.empty() ? 2U : 1U)) {
    table.fail("too few fields: a row needs a node and a label");
  }
  if (!options.node_column.empty()) {
    columns.node = table.column(options.node_column, "node_column");
  } else if (Positions named = those(is_node_key); !named.empty()) {
    // Of an id and a name, the graph may use either.
    if (!table.key(left[0]).empty() && !is_label_key(table.key(left[0]))) named.push_back(left[0]);
    columns.node = std::ranges::max(
        named, {}, [&](std::size_t column) { return count_nodes(table, column, index); });
  } else {
    const bool indexed =
        left.size() > 2 && !keys.empty() && keys[left[0]].empty() && table.counts_rows(left[0]);
    const bool label_first = left.size() == 2 && those(is_label_key) == Positions{left[0]};
    columns.node = left[indexed || label_first ? 1 : 0];
  }
  if (!options.label_column.empty()) return columns;
  std::erase(left, columns.node);
  if (left.size() > 1) {
    std::erase_if(left, [&](std::size_t column) { return !keys.empty() && keys[column].empty(); });
  }

  if (keys.empty() && columns.node == 0 && table.ragged() &&
      (table.separator() != ' ' || table.all_in(1, is_integer))) {
    return {0, 1, true};
  }
  for (const Row& row : table.sample()) table.check_width(row);
  if (const Positions named = those(is_label_key); !named.empty()) left = named;
  // LINQS puts the class's name after the features.
  const auto numeric = [&](std::size_t column) { return table.all_in(column, is_number); };
  if (keys.empty() && left.size() > 2 && !numeric(left.back()) &&
      std::all_of(left.begin(), left.end() - 1, numeric)) {
    left = {left.back()};
  }
  if (left.size() != 1) {
    table.fail("several columns may hold the label; choose one with " + mention("label_column"));
  }
  columns.label = left[0];
  return columns;
}

HeaderSign label_header_sign(const Row& row, ColumnKeys keys, const LabelOptions& options,
                             const NameIndex& index) {
  if (std::ranges::any_of(keys, is_node_key) && std::ranges::any_of(keys, is_label_key)) {
    return HeaderSign::strong;
  }
  if (!is_integer(row[0]) && find_node(index, row[0]) != kNoNode) return HeaderSign::data;
  const bool hinted = (keys.size() > 1 && is_node_key(keys[0])) ||
                      is_label_key(column_key(row[keys.size() > 1 ? 1 : 0])) ||
                      mentions_any(keys, {options.node_column, options.label_column});
  return hinted ? HeaderSign::weak : HeaderSign::none;
}

/// Each row of a single column labels the node of its number. Returns the first row's.
std::uint64_t number_label_rows(const Table& table, const NameIndex& index) {
  const std::uint64_t rows = table.count_rows();
  const std::uint64_t first = index.find("0") == kNoNode ? 1 : 0;
  const auto known = [&](std::uint64_t node) {
    return index.find(std::to_string(node)) != kNoNode;
  };
  if (rows < index.size() || !known(first) || !known(first + rows - 1) || known(first + rows) ||
      table.values(0).size() == table.sample().size()) {
    table.fail(fmt::format(
        "too few fields: a row needs a node and a label, unless row i labels node i, but "
        "{} rows do not fit these {} nodes{}",
        rows, index.size(),
        rows == index.size() + 1 ? "; " + mention("header", "true") + " skips the first" : ""));
  }
  return first;
}

/// Numbers that are all off by one would still find nearly every node, and give it the wrong label.
void refuse_shifted_labels(const InputFile& file, const NameIndex& index, const NameIndex& unknown,
                           const Labels& labels) {
  const auto order = unknown.size() == 0 ? std::nullopt : numeric_order(index.names());
  if (!order) return;
  const auto unlabelled = [&](NodeId node) { return labels.classes[node].empty(); };
  const auto is_stray = [&](std::uint64_t number) {
    return unknown.find(std::to_string(number)) != kNoNode;
  };
  const std::string_view lowest = index.names()[order->front()];
  const std::uint64_t highest = parse_count(index.names()[order->back()]).value_or(0);
  const bool up = lowest == "0" && unlabelled(order->front()) && is_stray(highest + 1);
  const bool down = lowest == "1" && unlabelled(order->back()) && is_stray(0);
  if ((up || down) && !is_stray(highest + 2)) {
    file.fail(
        fmt::format("it seems to number the nodes from {}, and the vectors from {}; renumber one "
                    "of them, or if they do agree, remove the row of node {}",
                    up ? 1 : 0, lowest, up ? highest + 1 : 0));
  }
}

/// Puts the classes in order, and each node's in ascending order without repeats.
void order_classes(const Names& seen, Labels& labels) {
  labels.class_names = seen;
  const std::vector<NodeId> places = sort_integer_names(labels.class_names);
  for (auto& classes : labels.classes) {
    for (std::uint32_t& label : classes) label = places[label];
    std::ranges::sort(classes);
    classes.erase(std::ranges::unique(classes).begin(), classes.end());
  }
}

}  // namespace

Labels read_labels(const std::filesystem::path& path, const Names& names,
                   const LabelOptions& options) {
  InputFile file(path);
  file.expect_text();
  const NameIndex index(names);
  const Table table(file, options.table, [&](const Row& row, ColumnKeys keys) {
    return label_header_sign(row, keys, options, index);
  });
  if (table.sample().empty()) table.fail("there are no labels");
  // Such a header gives node 0, and no other, a second label.
  if (!options.table.header && table.starts_as_pandas_does() &&
      table.values(0).size() + 1 == table.sample().size() &&
      std::ranges::count(table.sample(), "0", [](const Row& row) { return row[0]; }) == 2) {
    table.fail(pandas_question());
  }
  const bool numbered = table.width() == 1;
  std::uint64_t next = numbered ? number_label_rows(table, index) : 0;
  const LabelColumns columns =
      numbered ? LabelColumns{0, 0} : find_label_columns(table, options, index);
  const bool whole_labels = table.has_whole_ids({columns.label});
  const std::optional<Side> side = side_of_key(table.key(columns.node));

  Labels labels;
  labels.classes.resize(names.size());
  NameIndex classes;
  NameIndex unknown;
  table.each_row([&](const Row& row) {
    if (!columns.many) table.check_width(row);
    if (!numbered && (row[columns.node].empty() || row.fields.size() < 2)) {
      file.fail(row.start, "too few fields: a row needs a node and a label");
    }
    const std::string name = numbered ? std::to_string(next++) : std::string(row[columns.node]);
    const NodeId node =
        numbered ? index.find(name) : find_node(index, file, row, columns.node, side);
    for (std::size_t column = columns.label;
         column < (columns.many ? row.filled : columns.label + 1); ++column) {
      // Tables leave a missing label empty, or among numbers write NA or nan.
      if (row[column].empty() || (whole_labels && is_missing(row[column]))) continue;
      std::string digits;
      if (node == kNoNode) {
        unknown.insert(name);
      } else {
        labels.classes[node].push_back(
            classes.insert(whole_labels ? id_text(file, row, column, digits) : row[column]));
      }
    }
  });
  if (classes.size() == 0) {
    table.fail(unknown.size() == 0
                   ? "there are no labels"
                   : fmt::format("none of its {} nodes, such as {}, is among the known names",
                                 unknown.size(), excerpt(unknown.names()[0])));
  }
  refuse_shifted_labels(file, index, unknown, labels);
  labels.unknown_nodes = unknown.size();
  order_classes(classes.names(), labels);
  return labels;
}

}  // namespace advgpu
