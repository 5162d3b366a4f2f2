#include "host/src/io/feature_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "advgpu/vector_files.hpp"
#include "host/src/host_memory.hpp"
#include "host/src/io/graph_formats.hpp"
#include "host/src/io/market.hpp"
#include "host/src/io/name_index.hpp"
#include "host/src/io/npy.hpp"
#include "host/src/io/summary_rows.hpp"
#include "host/src/io/vector_formats.hpp"
#include "host/src/threads.hpp"

namespace advgpu {
namespace {

struct FeatureCell {
  Edge place;  // Its row and column, from 1.
  float value;
};

FeatureRows read_market_features(const InputFile& file, std::size_t nodes,
                                 const FeatureOptions& options) {
  constexpr std::uint64_t kEmptyRows = 1 << 20;  // A few bytes must not ask for gigabytes.
  const MarketFile market(file, "a table of features needs another ending");
  if (market.size_line == nullptr) return {};
  if (market.unusual_banner != nullptr) {
    file.fail(market.unusual_banner, "complex or skew-symmetric values are not features");
  }
  if (std::max(market.rows, market.columns) > kMaxNodes ||
      market.rows > nodes + 2 * market.possible_entries() + kEmptyRows ||
      (market.mirrored && market.rows != market.columns)) {
    file.fail(market.size_line, "these sizes do not fit the matrix's entries");
  }
  // The cells, the rows made of them, and those again in the graph's order.
  require_host_memory(
      std::min(market.entries, file.estimate_lines()) * (market.dense ? 0 : 24) + market.rows * 32,
      "the matrix of features");
  const FloatReader floats(file, options.table.decimal);
  using Cells = std::vector<FeatureCell>;
  Cells cells;
  for (const Cells& run : market.read(
           resolve_threads(options.threads), [](std::size_t) { return Cells(); },
           [&](Cells& found, const Row& row, Edge place, std::string_view text) {
             const float value = market.fields == 2 ? 1 : floats.read(row, text, "value");
             if (value == 0) return;
             found.push_back({place, value});
             if (market.mirrored && place.source != place.target) {
               found.push_back({{place.target, place.source}, value});
             }
           })) {
    cells.insert(cells.end(), run.begin(), run.end());
  }
  if (!std::ranges::is_sorted(cells, {}, &FeatureCell::place)) {
    std::ranges::stable_sort(cells, {}, &FeatureCell::place);
  }
  FeatureRows rows{{market.columns}};
  for (auto cell = cells.begin(); rows.size() < market.rows; rows.end_row()) {
    while (cell != cells.end() && cell->place.source == rows.size() + 1) {
      // Repeats add up, as they do in SciPy.
      const Edge place = cell->place;
      float sum = 0;
      for (; cell != cells.end() && cell->place == place; ++cell) sum += cell->value;
      rows.add(place.target - 1, sum);
    }
  }
  return rows;
}

FeatureRows read_npy_features(const InputFile& file, const std::filesystem::path& path) {
  const NpyArray array(file);
  const auto& shape = array.shape();
  if (shape.empty() || shape.size() > 2) {
    file.fail(
        fmt::format("the array's shape is ({}), not nodes by features", fmt::join(shape, ", ")));
  }
  FeatureRows rows{{shape.size() == 2 ? shape[1] : 1}};
  for (std::size_t at = 0; at < array.size(); rows.end_row()) {
    for (std::size_t column = 0; column < rows.matrix.columns; ++column) {
      rows.add(column, static_cast<float>(array.real(at++)));
    }
  }
  if (std::error_code error; exists(names_path(path), error)) rows.names = read_vectors(path).names;
  return rows;
}

/// pandas and R write indicator columns as words.
std::optional<float> truth_value(std::string_view text) {
  if (text.size() < 4) return std::nullopt;
  if (is_among(text, {"True", "TRUE", "true"})) return 1;
  if (is_among(text, {"False", "FALSE", "false"})) return 0;
  return std::nullopt;
}

Table feature_table(const InputFile& file, const TableOptions& options, const NameIndex& nodes) {
  const auto sign = [&](std::span<const std::string> keys) {
    return keys.size() > 1 && is_node_key(keys[0]) ? HeaderSign::strong : HeaderSign::none;
  };
  Table table(file, options, sign);
  // A row that starts with a known node is no header, whatever it looks like.
  if (options.header || table.names().size() < 2 || nodes.find(table.names()[0]) == kNoNode ||
      !is_number(table.names()[1])) {
    return table;
  }
  TableOptions headless = options;
  headless.header = false;
  return {file, headless, sign};
}

/// The first column, unless one that is headed like nodes, or holds words, names more of them.
std::size_t find_name_column(const Table& table, const NameIndex& nodes,
                             std::vector<std::size_t> columns) {
  const auto headed = [&](std::size_t column) {
    return !table.keys().empty() && is_node_key(table.keys()[column]);
  };
  std::erase_if(columns, [&, first = columns[0]](std::size_t column) {
    return column != first && !headed(column) && is_number(table.sample()[0][column]);
  });
  if (!table.all_in(columns[0], is_integer) && has_whole_ids(table, {columns[0]}) &&
      (table.keys().empty() || headed(columns[0]))) {
    return columns[0];  // Names saved as floats.
  }
  return std::ranges::max(columns, {}, [&](std::size_t column) {
    std::set<NodeId> known{kNoNode};
    for (const Row& row : table.sample()) known.insert(nodes.find(row[column]));
    return std::pair(known.size(), known.size() > 1 && headed(column));
  });
}

/// A name that the graph has is a node, whatever its values.
FeatureRows without_summary_features(const InputFile& file, const NameIndex& nodes,
                                     FeatureRows rows) {
  const SparseMatrix& all = rows.matrix;
  const auto add_row = [&](std::size_t row, std::span<double> sums) {
    for (auto i = all.offsets[row]; i < all.offsets[row + 1]; ++i) {
      sums[all.indices[i]] += all.values[i];
    }
  };
  if (rows.size() <= nodes.size()) return rows;
  std::vector<std::size_t> dropped = find_summary_rows(file, rows.names, all.columns, add_row);
  std::erase_if(dropped, [&](std::size_t row) { return nodes.find(rows.names[row]) != kNoNode; });
  if (dropped.empty()) return rows;
  FeatureRows kept;
  kept.matrix.columns = all.columns;
  kept.column_names = rows.column_names;
  kept.ignored_columns = rows.ignored_columns;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!std::ranges::binary_search(dropped, row)) kept.add_named_row(rows, row);
  }
  return kept;
}

/// Returns the column of names, and leaves those of values in `columns`.
std::size_t choose_feature_columns(const Table& table, const NameIndex& nodes,
                                   std::vector<std::size_t>& columns, FeatureRows& rows) {
  const auto& keys = table.keys();
  // pandas and R put their own row numbers first, under no name.
  if (columns.size() > 2 && !keys.empty() && keys[columns[0]].empty() &&
      table.counts_rows(columns[0]) && is_node_key(keys[columns[1]])) {
    columns.erase(columns.begin());
  }
  const std::size_t name = find_name_column(table, nodes, columns);
  std::erase(columns, name);
  const auto leave_out = [&](auto unwanted) {
    std::erase_if(columns, [&](std::size_t column) {
      if (!unwanted(column)) return false;
      rows.ignored_columns.push_back(table.describe(column));
      return true;
    });
  };
  leave_out([&](std::size_t column) {
    const auto is_word = [](std::string_view text) {
      return !is_number(text) && !truth_value(text);
    };
    return table.all_in(column, is_word) && !table.all_in(column, is_missing);
  });
  // A class among the features would leak into any score of the vectors. Elsewhere than at an end
  // of the numbers, such a name is more likely one word of a vocabulary.
  leave_out([&, all = columns](std::size_t column) {
    return !keys.empty() && (column == all.front() || column == all.back()) &&
           is_among(keys[column], {"label", "labels", "class", "classlabel", "target"});
  });
  if (columns.empty()) table.fail("a row of features needs a node's name and then numbers");
  // pandas numbers the columns that have no names.
  const bool numbered = keys.empty() || std::ranges::all_of(columns, [&](std::size_t column) {
                          return is_integer(keys[column]);
                        });
  for (const std::size_t column : columns) {
    if (!numbered) rows.column_names.push_back(table.names()[column]);
  }
  rows.matrix.columns = columns.size();
  return name;
}

FeatureRows read_table_features(const InputFile& file, const Names& names,
                                const FeatureOptions& options) {
  const NameIndex nodes(names);
  const Table table = feature_table(file, options.table, nodes);
  std::vector<std::size_t> columns = table.used_columns();
  FeatureRows rows;
  if (table.sample().empty() || columns.empty()) return rows;
  const std::size_t name = choose_feature_columns(table, nodes, columns, rows);
  FloatReader floats(file, options.table.decimal, table.separator());
  for (const Row& row : table.sample()) {
    for (const std::size_t column : columns) floats.learn(row[column]);
  }
  const bool whole = has_whole_ids(table, {name});
  const auto visit = [&](FeatureRows& run, const Row& row) {
    table.check_width(row);
    if (row.fields[name].blank()) file.fail(row.start, "the node's name is missing");
    std::string digits;
    const bool as_written = !whole || nodes.find(row[name]) != kNoNode;
    run.names.push_back(as_written ? row[name] : id_text(file, row, name, digits));
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string_view text = row[columns[i]];
      const std::optional<float> truth = truth_value(text);
      run.add(i, truth ? *truth : floats.read(row, text, "value"));
    }
    run.end_row();
  };
  for (const FeatureRows& run : table.read(
           resolve_threads(options.threads), [](std::size_t) { return FeatureRows(); }, visit)) {
    for (std::size_t row = 0; row < run.size(); ++row) rows.add_named_row(run, row);
  }
  return without_summary_features(file, nodes, std::move(rows));
}

}  // namespace

FeatureRows read_feature_rows(InputFile& file, const std::filesystem::path& path,
                              const Names& nodes, const FeatureOptions& options) {
  if (is_npy(file.bytes())) return read_npy_features(file, path);
  file.expect_text();
  if (looks_like_matrix_market(file)) return read_market_features(file, nodes.size(), options);
  return read_table_features(file, nodes, options);
}

}  // namespace advgpu
