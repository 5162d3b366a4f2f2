#include "host/src/io/index_column.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "host/src/io/numbers.hpp"

namespace advgpu {
namespace {

using Cells = std::vector<std::string_view>;

Cells cells_in(const Table& table, std::size_t column) {
  Cells cells;
  for (const Row& row : table.sample()) cells.push_back(row[column]);
  return cells;
}

std::size_t count_distinct(const Cells& cells) {
  return std::set(cells.begin(), cells.end()).size();
}

/// Whether each edge starts where the one before it ends.
bool is_chain(const Cells& sources, const Cells& targets) {
  return std::equal(sources.begin() + 1, sources.end(), targets.begin());
}

/// The loops and repeats, of which a real edge list has few.
std::size_t count_odd_edges(const Cells& sources, const Cells& targets) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (std::size_t row = 0; row < sources.size(); ++row) {
    if (sources[row] != targets[row]) seen.emplace(sources[row], targets[row]);
  }
  return sources.size() - seen.size();
}

/// What sorting, shuffling or filtering leaves of an index.
bool is_disturbed_index(const Cells& cells) {
  constexpr std::size_t kEnoughRows = 10;
  return cells.size() >= kEnoughRows && count_distinct(cells) == cells.size() &&
         (std::ranges::is_sorted(cells, integer_less) ||
          (cells.size() < Table::kSampleRows / 2 && std::ranges::all_of(cells, [&](auto text) {
             return parse_count(text) < cells.size();
           })));
}

enum class FirstColumn { source, index, either };

/// For three columns of whole numbers, where the first could be an index.
FirstColumn judge_first_column(const Cells& first, const Cells& second, const Cells& third,
                               bool counts, bool spaced) {
  const std::size_t rows = first.size();
  if (first == second) return FirstColumn::index;
  if (is_chain(first, second)) {
    const bool ring = second.back() == first.front();
    // Each child of a tree may be its row's number plus one. Its root would be a weight of zero.
    const bool holds_nodes = is_chain(second, third) || std::ranges::count(third, "0") > 0;
    return !ring && !spaced && rows > 2 && holds_nodes ? FirstColumn::either : FirstColumn::source;
  }
  const std::size_t odd_as_source = count_odd_edges(first, second) + std::ranges::count(third, "0");
  const std::size_t odd_as_index = count_odd_edges(second, third);
  if (odd_as_index > odd_as_source && 4 * odd_as_index > rows) return FirstColumn::source;
  // Weights repeat. Two columns of nodes share names.
  constexpr std::size_t kFewRows = 6;
  const std::size_t values = count_distinct(third);
  const std::set seconds(second.begin(), second.end());
  const auto shared = static_cast<std::size_t>(
      std::ranges::count_if(third, [&](auto text) { return seconds.contains(text); }));
  if (!counts) {
    return 4 * values > rows && 4 * shared > rows ? FirstColumn::either : FirstColumn::source;
  }
  if (values == 1 ? third[0] == "1" : values == 2 && rows >= kFewRows) return FirstColumn::source;
  if (rows >= kFewRows && odd_as_source > 0 && odd_as_index == 0 && shared > 0 && !spaced) {
    return FirstColumn::index;
  }
  // pandas seldom writes spaces, and a few rows typed by hand may count up by chance.
  const bool typed = spaced && (rows < 3 || (shared == 0 && rows < 20));
  return typed ? FirstColumn::source : FirstColumn::either;
}

}  // namespace

bool could_be_index(const Table& table, std::size_t column) {
  return table.counts_rows(column) ||
         (table.all_in(column, is_integer) && is_disturbed_index(cells_in(table, column)));
}

bool has_bare_index(const Table& table, std::span<const std::size_t> columns) {
  if (table.sample().size() < 2 || !could_be_index(table, columns[0])) return false;
  const Cells first = cells_in(table, columns[0]);
  const bool counts = table.counts_rows(columns[0]);
  const auto worded = [&](std::size_t column) { return !table.all_in(column, is_number); };
  if (worded(columns[1]) && worded(columns[2])) {
    // Where a source's number comes before a target and a kind of edge, the kinds repeat.
    const Cells third = cells_in(table, columns[2]);
    return counts ||
           (std::ranges::none_of(third, is_number) && 4 * count_distinct(third) > third.size());
  }
  if (!has_whole_ids(table, {columns[1], columns[2]}) ||
      table.all_in(columns[1], is_integer) != table.all_in(columns[2], is_integer) ||
      table.all_in(columns.back(), is_unix_time)) {
    return false;
  }
  const Row& top = table.sample()[0];
  // R counts from 1, and quotes the counts.
  if (counts && top.fields[columns[0]].quoted && !top.fields[columns[1]].quoted) return true;
  const bool from_zero = counts && first[0] == "0";
  if (!from_zero && (counts || table.separator() == ' ')) return false;
  const Cells second = cells_in(table, columns[1]);
  if (columns.size() > 3 && from_zero) return !is_chain(first, second);
  const FirstColumn found = judge_first_column(first, second, cells_in(table, columns[2]),
                                               from_zero, table.separator() == ' ');
  if (found == FirstColumn::either) {
    table.fail(
        "the first column numbers the rows, so it may be an index or the source; choose "
        "--source-column 2 --target-column 3, or --source-column 1");
  }
  return found == FirstColumn::index;
}

}  // namespace advgpu
