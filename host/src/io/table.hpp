// Works out how a text table is laid out, from its first rows: separator, title, header and width.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "advgpu/errors.hpp"
#include "advgpu/read_graph.hpp"
#include "host/src/graph/name_index.hpp"
#include "host/src/io/column_names.hpp"
#include "host/src/io/numbers.hpp"

namespace advgpu {

inline std::string pandas_question() {
  return "this row may be pandas' header for unnamed columns; choose " + mention("header", "true") +
         " to skip it, or " + mention("header", "false") + " if it is data";
}

class Table {
 public:
  static constexpr std::size_t kSampleRows = 1000;
  using HeaderTest = std::function<HeaderSign(const Row& row, ColumnKeys keys)>;

  /// Borrows the file, which has passed expect_text().
  Table(const InputFile& file, const TableOptions& options, const HeaderTest& test);

  const InputFile& file() const { return *file_; }
  const Dialect& dialect() const { return dialect_; }
  char separator() const { return dialect_.separator; }
  std::size_t width() const { return width_; }
  /// The first rows of data.
  std::span<const Row> sample() const { return sample_; }
  bool ragged() const;

  /// Null if there is no header.
  const char* header_start() const { return header_start_; }
  const Row& header_row() const { return header_; }
  /// The header's names and keys, one a column, or none.
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::string>& keys() const { return keys_; }
  /// Empty for a column that has no name.
  std::string_view key(std::size_t column) const {
    return column < keys_.size() ? keys_[column] : std::string_view();
  }
  /// Whether the header shows only in having words above numbers.
  bool header_inferred() const { return header_inferred_; }
  /// Whether the first line is taken for data, but is also pandas' header 0,1 for unnamed columns.
  bool starts_as_pandas_does() const;

  /// The columns that hold something in the sample or the header.
  std::vector<std::size_t> used_columns() const;
  /// Finds a column by name, or by number from 1. `option` is for the message.
  std::size_t column(const std::string& wanted, std::string_view option) const;
  std::string describe(std::size_t column) const;

  /// Whether `test` holds for this column in every row of the sample that has it.
  template <typename Test>
  bool all_in(std::size_t column, const Test& test) const {
    return std::ranges::all_of(
        sample_, [&](const Row& row) { return column >= row.filled || test(row[column]); });
  }
  bool numeric(std::size_t column) const { return all_in(column, is_number); }
  bool worded(std::size_t column) const { return all_in(column, std::not_fn(is_number)); }
  /// Whether the column numbers the rows, from 0 or 1.
  bool counts_rows(std::size_t column) const;
  /// Reads the whole table.
  std::uint64_t count_rows() const;
  /// The different values that the column has in the sample.
  std::set<std::string_view> values(std::size_t column) const;
  /// Whether the ids in these columns are whole numbers, so that 7.0 and 7 are one id.
  bool has_whole_ids(std::initializer_list<std::size_t> columns) const;
  /// A reader that has learnt the decimal mark from these columns.
  FloatReader floats(std::span<const std::size_t> columns) const;
  /// Whether one of the words of this row of the sample comes again below it, as nodes do.
  bool recurs(std::size_t index) const;

  /// Refuses a row that is shorter or longer than the table is wide.
  void check_width(const Row& row) const {
    if (misfits(row)) refuse_width(row);
  }
  /// Throws an InputError at the first row of data.
  [[noreturn]] void fail(std::string_view cause) const;

  /// The rows above the data that are neither comments nor the header.
  std::size_t title_rows() const { return title_rows_; }

  /// As read_rows, over the rows of data.
  template <typename Make, typename Visit, typename Shortcut = NoShortcut>
  auto read(int threads, const Make& make, const Visit& visit,
            const Shortcut& shortcut = {}) const {
    return read_rows(
        *file_, dialect_, body_, threads, make,
        [&](auto& state, const Row& row) {
          if (!(row.marked && is_comment(row)) && !repeats_header(row)) visit(state, row);
        },
        shortcut);
  }

  /// Visits the rows of data in order, on one thread.
  void each_row(const std::function<void(const Row&)>& visit) const;

 private:
  bool misfits(const Row& row) const { return row.fields.size() < width_ || row.filled > width_; }
  void measure();
  bool heads_an_index(std::size_t index) const;
  void find_header(bool said, const HeaderTest& test);
  bool find_marked_header(const HeaderTest& test);
  void take_header(std::size_t index);
  void set_names(const Row& row);
  void drop_rows(std::size_t count);
  bool is_comment(const Row& row) const;
  /// Files that were joined end to end repeat their header. A row of numbers is data, though.
  bool repeats_header(const Row& row) const {
    return row.fields == header_.fields && !row.all(is_number);
  }
  [[noreturn]] void refuse_width(const Row& row) const;

  const InputFile* file_;
  Dialect dialect_;
  std::optional<char> decimal_;
  std::vector<Row> sample_;
  Row header_;
  const char* header_start_ = nullptr;
  const char* body_;
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  std::size_t width_ = 0;
  std::size_t title_rows_ = 0;
  bool header_inferred_ = false;
  /// What to make of a row such as "#python alice".
  enum class Marks { comments, names, doubtful } marks_ = Marks::comments;
};

/// The node that a field names, as it stands or else as a whole float. Refuses one that both sides
/// have.
NodeId find_node(const NameIndex& index, const InputFile& file, const Row& row, std::size_t column,
                 std::optional<Side> side);

/// How many different nodes the column names in the sample.
std::size_t count_nodes(const Table& table, std::size_t column, const NameIndex& nodes);

/// Whether a spreadsheet or pandas gives this name to a row of totals.
bool is_total_name(std::string_view name);

/// Refuses a last row that has such a name, or the only name that is not a number.
void refuse_totals(const Table& table, const Names& names);

}  // namespace advgpu
